from osnbench.pipeline.params import Params


def test_choices_may_be_typed_in_any_case_or_quoted(tmp_path):
    text = 'version: "1"\nfaces: {detector: RetinaFace}\nmotion: {kind: AFFINE}\nchannels: [TikTok]'
    (path := tmp_path / "params.yaml").write_text(text)

    params = Params.load(path)

    assert (params.version, params.faces.detector, params.motion.kind) == (
        1,
        "retinaface",
        "affine",
    )
    assert params.channels == ["original", "tiktok"]
