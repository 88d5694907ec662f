import numpy as np
import pandas as pd
import pytest
from helpers.answers import CHANNELS, HOSTILE, QUICK, answers, simulate
from helpers.detectors import made_once

from osnbench.reports.report import score_and_report


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """A report on two datasets, with a sweep, real copies, a failure and a name full of markup."""

    def make(folder):
        models = {"strong": 4, "weak": 0.7, HOSTILE: 2}
        swept = simulate(models, CHANNELS | {"control": 1, "crf-23": 0.8, "crf-40": 0.3})
        sent = simulate(models, CHANNELS | {"facebook-real": 0.7}, 8, dataset="../sent $x$")
        sent = sent[(sent["channel"] != "facebook-real") | (sent["label"] == "fake")]
        rows = pd.concat([swept, sent], ignore_index=True)
        lost = (rows["video_id"] == "v1") & (rows["channel"] == "whatsapp")
        rows.loc[lost, ["score", "status"]] = np.nan, "no face found"
        score_and_report(answers(rows, demo=True, models={HOSTILE: {}}), QUICK, folder, jobs=1)

    return made_once(tmp_path_factory, "synthetic-report", make)
