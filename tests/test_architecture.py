"""What the layout promises: a core without Streamlit, that loads only what it needs."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from robust_core.limits import MAX_FILE_BYTES, MEGABYTE
from robust_core.locations import APP_ROOT

IMPORT_EVERYTHING = """
import importlib, pkgutil, robust_core
for module in pkgutil.walk_packages(robust_core.__path__, "robust_core."):
    importlib.import_module(module.name)
"""


def modules_after(code):
    report = f"{code}\nimport sys; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", report], text=True).split())


def test_the_core_never_imports_streamlit():
    assert "streamlit" not in modules_after(IMPORT_EVERYTHING)


def test_cvxpy_is_imported_only_when_used():
    fit = "import robust_core as r; s = r.generate(); r.VariationalRegressor().fit(s.X, s.y)"
    assert "cvxpy" not in modules_after(fit)


def test_the_server_is_private_by_default():
    config = tomllib.loads((APP_ROOT / ".streamlit" / "config.toml").read_text())
    assert config["server"]["address"] == "127.0.0.1"
    assert config["browser"]["gatherUsageStats"] is False
    assert config["server"]["maxUploadSize"] * MEGABYTE == MAX_FILE_BYTES


def test_every_library_that_the_product_imports_is_required():
    sources = [
        APP_ROOT / "app.py",
        *APP_ROOT.glob("pages/**/*.py"),
        *APP_ROOT.glob("robust_core/**/*.py"),
    ]
    text = "\n".join(path.read_text() for path in sources)
    imported = set(
        re.findall(r"(?m)^\s*(?:from (?=[\w.]+ import)|import (?=[\w.]+(?: as \w+)?$))(\w+)", text)
    )
    libraries = imported - sys.stdlib_module_names - {"pages", "robust_core", "distributed"}
    required = set(re.findall(r"(?m)^[\w-]+", (APP_ROOT / "requirements.txt").read_text()))
    packages = packages_distributions()
    assert {packages[name][0].lower().replace("_", "-") for name in libraries} <= required
