PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

LOWEST := .venv-lowest

.PHONY: run test test-lowest lint bench wheel-check

run: $(INSTALLED)
	$(BIN)/streamlit run app.py

test: $(INSTALLED)
	$(BIN)/pytest -n auto --dist loadfile -ra

# Every lower bound in requirements.txt becomes a pin.
test-lowest:
	$(PYTHON) -m venv $(LOWEST)
	sed -E 's/>=([^,]+).*/==\1/' requirements.txt > $(LOWEST)/pins.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/pins.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest -n auto --dist loadfile -q --ignore tests/browser --ignore tests/automatic

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

wheel-check: $(INSTALLED)
	rm -rf dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir dist .
	$(BIN)/python -m tests.check_install dist/*.whl

$(INSTALLED): pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
