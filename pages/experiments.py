"""Experiments: rerun the papers' studies, or design one."""

from functools import partial
from typing import Any

import streamlit as st

from pages.common.layout import IN_LINK, chart, heading, open_tab
from pages.common.sidebar import data_sidebar
from pages.common.state import workspace
from pages.common.study import Plan, study_panel
from robust_core.comparison import RIVALS
from robust_core.datasets import CONTAMINATIONS, SHAPES
from robust_core.figures.studies import data_figure, errors_figure
from robust_core.studies import Run, Study, custom, kernel_gm_study, table1_study, table2
from robust_core.studies.summary import published_table

PERCENTAGES = (0, 5, 10, 20, 30, 40, 45)
SIZES = (20, 50, 100, 200, 500, 1_000, 10_000, 100_000)


def table1_plan() -> Plan:
    st.caption("Yu, Aslan and Schuurmans (2012): their ten methods, and our automatic fit.")
    return Plan(
        table1_study,
        preview=show_published_table1,
        caption="Further left is better, and bars are one SD. The convex losses (L2, L1, Huber) "
        "cannot ignore a remote row: at best, a large λ flattens them.",
        differences="""
- **The baselines do better here.** Their λ grid is wide, LTS restarts 150 times, and alternating
  is not trapped. On this data the relaxation therefore adds a bound, but no accuracy.
- **CvxBnd rounds in several ways** and keeps the best, since the paper's one way often fails.
- **The gaps are not near zero**, as the paper has them: R1 is loose at a λ that fits well.
- **RelaxedClipping**, the paper's reference [9], is our reconstruction.
- The paper gives no scale for the losses. A bounded loss chooses between two, along with its λ.
""",
    )


def table2_plan() -> Plan:
    st.caption("The same paper's test on real data, run on the data chosen in the sidebar.")
    data = workspace()
    return Plan(
        lambda **more: table2.table2_study({data.dataset.table.name: data.design}, **more),
        settings=data.design,
        preview=show_published_table2,
        caption="Further left is better, and bars are one SD. The test rows are taken as they are: "
        "if the table has outliers of its own, a fit that ignores them is charged for them.",
        differences="""
- **The paper's units are unclear**, so we also divide each error by that of least squares on the
  uncontaminated rows. Near 1, the outliers did no harm.
- λ is cross-validated in 10 folds, ignoring the largest tenth of the errors: those of the outliers.
- Columns are standardised, the line has an intercept, and the scale comes from the response's MAD.
- The methods are those of Table 1, with the same differences.
""",
    )


def kernel_gm_plan() -> Plan:
    st.caption("Hwang, Kim, Jeong and Yum (2015): what do leverage weights add?")
    return Plan(
        kernel_gm_study,
        preview=show_data,
        caption="Lower is better, and bars are one standard error. Kernel GM is weighted LS-SVR "
        "plus leverage weights, which matter where a remote row can pull the whole fit.",
        differences="""
- **This is a reconstruction** from the paper's abstract and appendices. The data, the map from
  leverage to weight and the tuning are ours, so there are no published figures to compare.
- The two reweighted methods use Huber's weights, and are repeated with Tukey's.
- All methods share a kernel width, and choose their regularisation on clean validation rows.
""",
    )


def custom_plan() -> Plan:
    def several(label: str, key: str, words: dict[Any, str], default: Any) -> tuple[Any, ...]:
        options = {"format_func": words.__getitem__, "key": f"study_{key}", **IN_LINK}
        return tuple(st.multiselect(label, words, default, **options))

    methods = {name: RIVALS[name] for name in custom.CUSTOM_METHODS}
    kinds = {name: kind.label for name, kind in CONTAMINATIONS.items()}
    rates = {percentage / 100: f"{percentage}%" for percentage in PERCENTAGES}
    settings = (
        several("Methods", "methods", methods, custom.METHODS),
        several("Contamination", "kinds", kinds, custom.KINDS),
        several("Rows contaminated", "rates", rates, custom.RATES),
        several("Rows", "sizes", {size: str(size) for size in SIZES}, custom.SIZES),
        st.selectbox(
            "Shape",
            SHAPES,
            list(SHAPES).index(custom.SHAPE),
            format_func=lambda name: SHAPES[name].label,
            key="study_shape",
            **IN_LINK,
        ),
    )
    return Plan(
        partial(custom.custom_study, *settings),
        settings=settings,
        preview=show_data,
        caption="Lower is better, and bars are one standard error. Where the bars of two methods "
        "overlap, more repeats may tell them apart.",
    )


def show_published_table1(study: Study) -> None:
    chart(
        errors_figure(Run(study)),
        "The paper's own figures, with bars of one SD. Run the study to set ours beside them.",
    )


def show_published_table2(study: Study) -> None:
    st.subheader("What the paper found", anchor=False)
    st.dataframe(published_table(table2.PUBLISHED), height="content")
    st.caption(
        "The paper's errors on its four data sets, with their SD. Those sets are not shipped: "
        "upload a table on the Diagnose page, or pick an example, and run the study on it."
    )


def show_data(study: Study) -> None:
    *_, condition = study.conditions
    chart(data_figure(study.trial(condition, 0)), f"One of the study's data sets: {condition}.")


PLANS = {
    "Table 1": table1_plan,
    "Table 2": table2_plan,
    "Kernel GM": kernel_gm_plan,
    "Your own": custom_plan,
}

heading("Experiments", "Do the papers' results hold, and which method wins where?")
st.sidebar.caption("Table 2 runs on this data. The other studies generate their own.")
data_sidebar()
open_tab({name: partial(study_panel, name, plan) for name, plan in PLANS.items()}, key="study")
