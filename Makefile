PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PIP_DISABLE_PIP_VERSION_CHECK := 1

.PHONY: run test test-all lint snapshots screenshots install lock

run: install  ## open hydrotui
	$(BIN)/hydrotui

# The tests start hundreds of processes, which would each compile the source where Python writes no bytecode.
PYTEST := $(BIN)/python -m compileall -q app engine packs && $(BIN)/python -m pytest -n 2 --dist loadgroup

test: install  ## run the quick tests
	$(PYTEST) -m "not slow"

test-all: install  ## run the slow acceptance tests too; SELECT=slow runs those alone
	$(PYTEST) -m "$(SELECT)"

lint: install  ## ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

snapshots: install  ## renew the screens that the tests expect; read their diff
	RENEW_SNAPSHOTS=1 $(BIN)/python -m pytest tests/tui/test_snapshots.py

screenshots: install  ## remake screenshots/ from a real run; needs tmux
	$(BIN)/python scripts/make_screenshots.py

install: $(VENV)/installed

$(VENV)/installed: requirements.lock pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(None if (3, 11) <= sys.version_info[:2] <= (3, 13) else "hydrotui needs Python 3.11 to 3.13: name one, as in make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --editable .
	@# Python 3.11 cannot start under LC_ALL=C if this file names a folder with accents.
	@for file in $(VENV)/lib/python*/site-packages/*hydrotui.pth; do printf '../../../../%s\n' app engine packs > "$$file"; done
	touch $@

lock:  ## pin the dependencies anew; needs uv
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --generate-hashes \
		--no-header --no-annotate --quiet --output-file requirements.lock
