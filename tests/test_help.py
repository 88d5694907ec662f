import pytest
from helpers import osnbench


@pytest.mark.parametrize("command", [[], ["detect"], ["calibrate"], ["calibrate", "fit"]])
def test_help_shows_flags_without_a_value_and_cuts_no_summary_short(command):
    usage, _, text = osnbench(*command, "--help").stdout.partition("\n\n")
    assert usage.count("...") <= 1
    assert "--help " in text
    assert "<bool>" not in text
    assert "..." not in text
