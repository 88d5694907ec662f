import pandas as pd
import pytest
from helpers.answers import QUICK, answers, simulate

from osnbench.benchmark.scoring import score
from osnbench.core.errors import OsnbenchError
from osnbench.reports.merging import merge_answers, results_folder

TEST = {
    "protocol": "clips4x8",
    "faces": {"detector": "blazeface"},
    "channels": {"facebook": "key"},
    "datasets": {"faces": {"test_videos": "hash"}},
}
ROWS = simulate({"a": 1, "b": 2}, groups=6)


@pytest.fixture
def workspace(tmp_path):
    def write(name, rows, weights="same", **changes):
        models = {model: {"weights": weights} for model in rows["model"]}
        saved = answers(rows, models=models, **TEST | changes)
        saved.write(tmp_path / name / "results")
        score(saved, QUICK).write(tmp_path / name / "results")
        return results_folder(tmp_path / name)

    return write


def test_merged_results_equal_those_of_one_workspace(workspace):
    folders = [workspace("one", ROWS[ROWS["model"] == "a"]), workspace("two", ROWS)]
    merged, together = score(merge_answers(folders), QUICK), score(answers(ROWS), QUICK)
    pd.testing.assert_frame_equal(merged.metrics, together.metrics)
    pd.testing.assert_frame_equal(merged.gaps, together.gaps)


def test_different_models_of_one_name_stay_apart(workspace):
    rows = ROWS[ROWS["model"] == "a"]
    merged = merge_answers([workspace("one", rows), workspace("two", rows, weights="other")])
    assert (
        set(merged.predictions["model"]) == set(merged.provenance["models"]) == {"a@one", "a@two"}
    )


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"protocol": "frames32"}, "sampling protocol, which is clips4x8"),
        ({"faces": {"detector": "retinaface"}}, "faces.detector"),
        ({"channels": {"facebook": "edited"}}, "profile of facebook"),
        ({"datasets": {"faces": {"test_videos": "fewer"}}}, "test videos of faces"),
    ],
)
def test_results_of_different_tests_are_refused(workspace, change, named):
    rows = ROWS.query("model == 'a' and channel == 'original'")
    with pytest.raises(OsnbenchError, match=named):
        merge_answers([workspace("one", rows), workspace("two", rows, **change)])


def test_objects_whose_weights_are_unknown_are_never_taken_for_one_model(workspace):
    rows = ROWS[ROWS["model"] == "a"]
    merged = merge_answers([workspace(name, rows, weights=None) for name in ("one", "two")])
    assert set(merged.predictions["model"]) == {"a@one", "a@two"}
