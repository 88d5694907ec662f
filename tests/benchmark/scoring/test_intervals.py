from helpers.intervals import coverage, coverage_over_datasets


def test_intervals_cover_the_truth_when_groups_are_correlated():
    shares = coverage(n_groups=40, trials=600, resamples=200)
    assert len(shares) == 14
    assert {name: share for name, share in shares.items() if not 0.92 <= share <= 0.98} == {}


def test_the_interval_of_a_mean_over_small_datasets_covers_the_truth():
    assert 0.92 <= coverage_over_datasets([5, 6, 8, 20], trials=400) <= 0.98


def test_the_simulation_would_catch_resampling_videos():
    assert coverage(40, trials=100, resamples=200, pretend_independent=True)["auc"] < 0.92
