import json

import pytest

from osnbench.core.errors import OsnbenchError
from osnbench.core.schemas.manifest import MANIFEST
from osnbench.datasets.layouts import layouts
from osnbench.datasets.settings import DatasetSettings
from osnbench.reports.export.privacy import (
    NOT_REDISTRIBUTABLE,
    reasons_to_withhold,
    refuse_paths_as_ids,
    without_paths,
)

OPEN = {"root": "set", "licence": "CC-BY-4.0", "shareable": True}


def reason(base, row, others=(), **settings):
    rows = [{"dataset": "set", "layout": "folders", "sha256": "a", **row}, *others]
    datasets = {"set": DatasetSettings(**OPEN | settings), "other": DatasetSettings(root="other")}
    return reasons_to_withhold(MANIFEST.table(rows).to_pandas(), datasets, base)["set"]


def test_pictures_need_a_licence_and_a_declaration(tmp_path):
    assert reason(tmp_path, {}) is None
    assert "not declared" in reason(tmp_path, {}, shareable=False)
    assert "unknown" in reason(tmp_path, {}, licence=None)
    assert "unknown" in reason(tmp_path, {}, licence="Unknown")


def test_gated_data_stays_out_however_it_is_declared(tmp_path):
    assert layouts().keys() - NOT_REDISTRIBUTABLE == {"export", "folders", "forged", "table"}
    assert "forbids" in reason(tmp_path, {"layout": "dfdc"})
    assert "forbids" in reason(tmp_path, {"layout": "export"}, raw="dfdc")
    gated = [{"dataset": "other", "layout": "faceforensics", "sha256": "b"}]
    assert "footage" in reason(tmp_path, {"layout": "forged", "footage": "b"}, gated)
    assert "footage" in reason(tmp_path, {"sha256": "b"}, gated)


def test_the_demo_may_be_shared_in_a_gated_datasets_layout(tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set" / "osnbench-forge.json").write_text(json.dumps({"version": 1, "demo": True}))
    assert reason(tmp_path, {"layout": "dfdc"}) is None


@pytest.mark.parametrize(
    ("text", "cleaned"),
    [
        ("/home/ada lovelace/net.onnx", "net.onnx"),
        ("C:\\Users\\ada\\net.onnx", "net.onnx"),
        ("../../ada/clips/a.mp4", "a.mp4"),
        ("OSError: cannot open '/home/ada lovelace/w.pt' now", "OSError: cannot open 'w.pt' now"),
        ("no file ~/ada/w.pt", "no file w.pt"),
        ("no file D:\\ada\\w.pt", "no file w.pt"),
        ("at file:///home/ada/w.pt", "at file:w.pt"),
        *(
            (same, same)
            for same in ("real/a.mp4", "timm/resnet18", "900 kb/s", "https://a.org/b/c")
        ),
    ],
)
def test_local_paths_are_cut_to_their_last_name(text, cleaned):
    assert without_paths({"a": [text, 1]}) == {"a": [cleaned, 1]}


def test_an_id_that_is_a_local_path_is_refused():
    manifest = MANIFEST.table([{"dataset": "set", "video_id": "/home/ada/a", "group": "g"}])
    with pytest.raises(OsnbenchError, match="video_id column"):
        refuse_paths_as_ids(manifest.to_pandas())
