# Each target sets up what it needs in .venv. Only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench bundle test-model

demo: .venv/.base
	@$(BIN)/dialectic demo

test: .venv/.test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

docs: .venv/.base
	$(BIN)/python -m scripts.generate_docs

bench: .venv/.test
	$(BIN)/python -m benchmarks $(ARGS)

bundle:
	$(PYTHON) scripts/bundle.py

test-model: .venv/.test
	$(BIN)/python scripts/try_model.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.test .venv/.base
