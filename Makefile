# Each target sets up what it needs in .venv. Only Python 3.11+ and make are required.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint docs bench bundle test-model test-hosts test-windows

demo: .venv/.base
	@$(BIN)/dialectic demo

# The tests start many processes, and none should have to compile the source again.
test: .venv/.test
	$(BIN)/python -m compileall -q src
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

# Windows Python under Wine. See docs/windows.md.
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
