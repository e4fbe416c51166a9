"""Seeded experiments: the two papers' studies, and one that the user designs."""

from robust_core.studies.custom import custom_study
from robust_core.studies.kernel_gm import kernel_gm_study
from robust_core.studies.running import Run, dask_cluster
from robust_core.studies.study import Study
from robust_core.studies.table1 import table1_study
from robust_core.studies.table2 import table2_study

__all__ = [
    "Run",
    "Study",
    "custom_study",
    "dask_cluster",
    "kernel_gm_study",
    "table1_study",
    "table2_study",
]
