# Each target sets up what it needs. Only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv-lowest

.PHONY: demo test lint docs bench bundle test-lowest test-model test-hosts test-windows

demo: .venv/.base
	@$(BIN)/dialectic demo

# The tests start many processes, and none should have to compile the source again.
test: .venv/.test
	$(BIN)/python -m compileall -q src
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

# The tests on the lowest version of each dependency that pyproject.toml allows.
# Use Python 3.11: some of those versions have no wheels for the newest Python.
test-lowest: $(LOWEST)/.test
	$(LOWEST)/bin/python -m compileall -q src
	$(LOWEST)/bin/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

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

# Windows Python under Wine. See .ci/windows.
test-windows:
	bash .ci/windows $(ARGS)

# The real Codex, Gemini CLI and Copilot CLI on a scripted model. They take too long for `make test`.
test-hosts: .venv/.test
	bash .ci/tools --hosts
	DIALECTIC_TEST_ALL=1 $(BIN)/pytest tests/real_hosts/scenarios.py tests/real_hosts/remote_claude.py $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.test .venv/.dev: .venv/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[$*]'
	@touch $@ .venv/.test .venv/.base

$(LOWEST)/.test: pyproject.toml scripts/floors.py
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python scripts/floors.py > $(LOWEST)/floors.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/floors.txt --editable '.[dev]'
	@touch $@
