import numpy as np
import pytest

from robust_core import InputError, generate
from robust_core.datasets import CONTAMINATIONS, SHAPES


@pytest.mark.parametrize("contamination", CONTAMINATIONS)
@pytest.mark.parametrize("shape", SHAPES)
def test_rows_that_were_not_planted_follow_the_truth(shape, contamination):
    sample = generate(shape, 4_000, noise=0.5, share=0.25, contamination=contamination)
    errors = (sample.y - sample.truth(sample.X)) / 0.5
    assert errors[~sample.planted].std() == pytest.approx(1, abs=0.05)
    if contamination == "good_leverage":
        assert not sample.planted.any()
        assert (sample.X[:, 0] > SHAPES[shape].span[1]).sum() == 1_000
    else:
        assert sample.planted.sum() == 1_000
        assert np.median(np.abs(errors[sample.planted])) > 2.5


def test_the_seed_alone_decides_the_data():
    np.testing.assert_array_equal(generate(seed=3).y, generate(seed=3).y)
    assert not np.array_equal(generate(seed=3).y, generate(seed=4).y)


def test_a_larger_share_only_spoils_more_rows():
    few, many = generate(share=0.1), generate(share=0.3)
    np.testing.assert_array_equal(few.y != many.y, many.planted & ~few.planted)


def test_table1_outliers_have_the_papers_variances():
    sample = generate("table1", 20_000, share=0.4, contamination="redrawn")
    assert sample.X[sample.planted].var() == pytest.approx(1e4, rel=0.05)
    assert sample.y[sample.planted].var() == pytest.approx(1e8, rel=0.05)


def test_clean_rows_are_new_and_uncontaminated():
    sample = generate("curve", 2_000, share=0.4)
    X, y = sample.clean_rows(2_000)
    assert not np.isin(X, sample.X).any()
    assert (y - sample.truth(X)).std() == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"shape": "blob"}, "Unknown shape"),
        ({"contamination": "typos"}, "Unknown contamination"),
        ({"share": 20}, "from 0 to 1"),
        ({"noise": -1}, "standard deviation"),
        ({"features": 3}, "1 feature"),
        ({"rows": 10**9}, "limit"),
    ],
)
def test_impossible_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        generate(**settings)
