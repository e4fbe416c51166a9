"""Keeping, excluding and correcting rows, and the estimates that follow."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from robust_core import Decision, InputError, KernelGMRegressor, VariationalRegressor, diagnose
from robust_core.tables import read_pasted

FORMULA = "cost ~ C(depot, Treatment('North')) + kg + km"


@pytest.fixture
def spoiled(parcels):
    parcels.loc[5, "cost"] *= 10
    return parcels


@pytest.mark.parametrize("estimator", [None, VariationalRegressor(), KernelGMRegressor()])
def test_a_kept_row_counts_in_the_fit(spoiled, estimator):
    before = diagnose(spoiled, "cost", estimator=estimator)
    after = diagnose(spoiled, "cost", estimator=estimator, decisions=[Decision(5, "keep")])
    assert before.rows.loc[5, "outlier"]
    assert list(after.rows.loc[5, ["outlier", "eta", "decision"]]) == [False, 1, "keep"]
    pull = smf.ols(FORMULA, spoiled).fit().fittedvalues[5] - before.rows.loc[5, "fitted"]
    assert after.rows.loc[5, "fitted"] - before.rows.loc[5, "fitted"] > pull / 2


def test_keeping_a_wild_row_gets_no_other_row_flagged(spoiled):
    assert not diagnose(spoiled, "cost", decisions=[Decision(5, "keep")]).rows["outlier"].any()


def test_keeping_a_misspelt_row_makes_its_category_genuine(parcels):
    parcels.loc[0, "depot"] = "Nrth"
    result = diagnose(parcels, "cost", decisions=[Decision(0, "keep")])
    assert "depot = Nrth" in result.coefficients().index
    assert not result.rows["outlier"].any()


def test_an_excluded_row_is_as_if_it_were_not_there(spoiled):
    result = diagnose(spoiled, "cost", decisions=[Decision(7, "exclude")])
    without = diagnose(spoiled.drop(index=7), "cost")
    assert list(result.rows.loc[7, ["kind", "reason"]]) == ["left out", "Excluded by you"]
    pd.testing.assert_series_equal(result.rows["fitted"].drop(index=7), without.rows["fitted"])
    assert list(spoiled.index.difference(result.cleaned().index)) == [7]


def test_accepting_suggestions_mends_the_rows_and_leaves_the_table_alone(deliveries):
    before = deliveries.table.frame.copy()
    result = diagnose(deliveries.table, "cost", decisions=deliveries.suggested())
    unsure = deliveries.rows["outlier"] & deliveries.rows["suggestion"].isna()
    assert result.rows["outlier"].equals(unsure)
    assert result.cleaned().loc[69, "depot"] == "North"
    pd.testing.assert_frame_equal(result.table.frame, before)


def test_later_decisions_win_and_the_log_holds_their_net_effect(spoiled):
    decisions = [
        Decision(9, "exclude"),
        Decision(9, "keep"),
        Decision(5, "correct", "cost", 1),
        Decision(5, "correct", "Cost", "150.5"),
    ]
    changes = diagnose(spoiled, "cost", decisions=decisions).changes()
    assert changes[["file_row", "action", "column", "old", "new"]].to_numpy().tolist() == [
        [6, "correct", "cost", spoiled.loc[5, "cost"], 150.5],
        [10, "keep", None, None, None],
    ]


@pytest.mark.parametrize(
    ("cells", "typed", "stored"),
    [
        (np.arange(120) % 7, 2.5, 2.5),
        (np.arange(120, dtype=np.uint8), -300, -300),
        (pd.array([None, *range(119)], "Int64"), 4, 4),
        (pd.Categorical(["a", "b"] * 60), "c", "c"),
        (
            pd.date_range("2020", periods=120, tz="UTC"),
            "2021-03-04",
            pd.Timestamp("2021-03-04T00Z"),
        ),
    ],
)
def test_a_correction_suits_its_column(parcels, cells, typed, stored):
    decisions = [Decision(3, "correct", "extra", typed)]
    result = diagnose(parcels.assign(extra=cells), "cost", decisions=decisions)
    assert result.cleaned().loc[3, "extra"] == stored


@pytest.mark.parametrize(
    ("decision", "message"),
    [
        ((500, "keep"), "no row 500"),
        ((1, "drop"), "Unknown action"),
        ((1, "correct"), "needs the column"),
        ((1, "correct", "kg", "heavy"), "“kg” needs a number"),
        ((1, "correct", "kg", np.inf), "“kg” needs a number"),
    ],
)
def test_impossible_decisions_are_refused(parcels, decision, message):
    with pytest.raises(InputError, match=message):
        diagnose(parcels, "cost", decisions=[Decision(*decision)])


def test_coefficients_beside_least_squares(spoiled):
    table = diagnose(spoiled, "cost").coefficients()
    everything, without = (
        smf.ols(FORMULA, rows).fit() for rows in (spoiled, spoiled.drop(index=5))
    )
    np.testing.assert_allclose(table["least_squares"], everything.params)
    np.testing.assert_allclose(table["moved"], everything.params - without.params)
    np.testing.assert_allclose(table["coefficient"], without.params, rtol=0.01)


def test_prediction_agrees_with_least_squares_on_the_sound_rows(spoiled):
    values = {"depot": "East", "kg": 100, "km": 400}
    prediction = diagnose(spoiled, "cost").predict(values | {"kg": "100"})
    fit = smf.ols(FORMULA, spoiled.drop(index=5)).fit()
    truth = fit.get_prediction(pd.DataFrame([values])).summary_frame().iloc[0]
    assert prediction.value == pytest.approx(truth["mean"], abs=0.05)
    assert prediction.confidence == pytest.approx(
        truth[["mean_ci_lower", "mean_ci_upper"]].tolist(), abs=0.2
    )
    assert prediction.prediction == pytest.approx(
        truth[["obs_ci_lower", "obs_ci_upper"]].tolist(), abs=0.2
    )
    assert prediction.outside == ["km"]


def test_prediction_takes_a_date_and_answers_in_the_units_of_a_logged_response():
    days = np.arange(60)
    sales = 100 * np.exp(0.05 * days + np.random.default_rng(0).normal(0, 0.01, 60))
    frame = pd.DataFrame({"day": pd.date_range("2024", periods=60), "sales": sales})
    prediction = diagnose(frame, "sales", log=["sales"]).predict({"day": "2024-01-21"})
    assert prediction.value == pytest.approx(100 * np.e, rel=0.01)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kg": 1, "km": 1}, "needs a value for “depot”"),
        ({"depot": "West", "kg": 1, "km": 1}, "“depot” needs one of “East”, “North” or “South”"),
        ({"depot": "East", "kg": "ten", "km": 1}, "“kg” needs a number"),
    ],
)
def test_impossible_predictions_are_refused(deliveries, values, message):
    with pytest.raises(InputError, match=message):
        deliveries.predict(values)


def test_an_adopted_estimator_makes_the_fit_and_is_itself_left_unfitted(spoiled):
    estimator = VariationalRegressor("l2", lam=1e-9)
    result = diagnose(spoiled, "cost", estimator=estimator)
    np.testing.assert_allclose(
        result.rows["fitted"], smf.ols(FORMULA, spoiled).fit().fittedvalues, 1e-4
    )
    assert result.predict({"depot": "East", "kg": 100, "km": 100}).confidence is None
    assert not hasattr(estimator, "theta_")


@pytest.mark.parametrize(
    ("decimal", "column", "typed", "value"),
    [
        (",", "cost", "1.919,37", 1919.37),
        (",", "cost", "1,250", 1.25),
        (",", "cost", " 163.2", 163.2),
        (".", "cost", "1,250", 1250),
        (".", "cost", "163,2", 163.2),
        (",", "day", "04.10.2024", pd.Timestamp(2024, 10, 4)),
        (",", "day", "2024-10-04", pd.Timestamp(2024, 10, 4)),
    ],
)
def test_typed_values_are_read_as_the_file_is(parcels, decimal, column, typed, value):
    parcels["day"] = pd.date_range("2024", periods=len(parcels)).strftime("%d.%m.%Y")
    table = read_pasted(parcels.to_csv(sep=";", decimal=decimal, index=False))
    diagnosis = diagnose(table, "cost", ["kg"], decisions=[Decision(5, "correct", column, typed)])
    assert diagnosis.changes().at[5, "new"] == value
    assert diagnosis.predict({"kg": "12,5"}) == diagnosis.predict({"kg": 12.5})


def test_a_typed_point_that_may_mark_thousands_is_refused(parcels):
    table = read_pasted(parcels.to_csv(sep=";", decimal=",", index=False))
    with pytest.raises(InputError, match="write 1001 or 1,001"):
        diagnose(table, "cost", decisions=[Decision(5, "correct", "cost", "1.001")])


def test_cleaning_changes_nothing_until_something_is_decided(spoiled):
    spoiled.loc[8, "depot"] = spoiled.loc[8, "depot"].lower() + " "
    for table in (spoiled, read_pasted(spoiled.to_csv(index=False))):
        found = diagnose(table, "cost")
        pd.testing.assert_frame_equal(found.cleaned(), spoiled)
        assert found.exclude_flagged() == (Decision(5, "exclude"),)
        without = diagnose(table, "cost", decisions=found.exclude_flagged())
        pd.testing.assert_frame_equal(without.cleaned(), spoiled.drop(5))


def test_correcting_an_excluded_row_does_not_bring_it_back(spoiled):
    decisions = [Decision(5, "exclude"), Decision(5, "correct", "cost", 150)]
    result = diagnose(spoiled, "cost", decisions=decisions)
    assert 5 not in result.cleaned().index
    assert result.changes()["action"].tolist() == ["exclude", "correct"]
    kept = diagnose(spoiled, "cost", decisions=[*decisions, Decision(5, "keep")])
    assert kept.cleaned().loc[5, "cost"] == 150
