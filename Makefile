PYTHON ?= python3
BIN := .venv/bin

.PHONY: results test lint schema benchmarks

results: .venv/genetic.installed
	$(BIN)/python run_experiments.py

test: .venv/dev.installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

schema: .venv/genetic.installed
	$(BIN)/diagsim schema > scenarios/scenario.schema.json

benchmarks: .venv/benchmarks.installed
	for name in simulator simulator_plants intervals rare_outages networks diagnosis several_faults \
		troubleshooter learning rates ages lives recorded_lives records stocking tables spares commands; do \
		$(BIN)/python benchmarks/$$name.py || exit 1; done

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PIP_OPTIONS) --editable ".[$*]"
	touch $@

$(BIN)/python:
	$(PYTHON) -m venv .venv
