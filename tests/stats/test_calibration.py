"""A few designs of benchmarks/calibration.py, which runs them all a thousand times."""

import pytest

from benchmarks.calibration import rejections


@pytest.mark.parametrize(
    ("design", "runs", "least_power"),
    [
        ("PERMANOVA: beside ten batches", 100, 0.3),
        ("PERMANOVA: beside a strong gradient", 100, 0.5),
        ("PERMANOVA: between subjects, one group drops out", 100, 0.4),
        ("PERMDISP: groups of 5 and 40", 150, 0.6),
        ("PERMDISP: groups of 3 and 20", 150, 0.3),
        ("ANOSIM: between subjects, samples lost", 100, 0.3),
        ("Partial Mantel", 150, 0.4),
    ],
)
def test_false_positives_and_power(design, runs, least_power):
    assert rejections(design, 0, runs) <= 0.08
    assert rejections(design, 1, 20) >= least_power
