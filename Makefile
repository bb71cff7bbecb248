PYTHON ?= python3
OLDEST_PYTHON := 3.11
BIN := .venv/bin
LOWEST := .venv-lowest

# Every Python can run this, 2.7 too.
CHECK_VERSION := import sys; \
	sys.exit(sys.version_info < tuple(map(int, "$(OLDEST_PYTHON)".split("."))) and \
	"facetsense needs Python $(OLDEST_PYTHON) or later, but $(PYTHON) is %d.%d. " \
	"Name a newer one: make $(MAKECMDGOALS) PYTHON=python$(OLDEST_PYTHON)" % sys.version_info[:2])

# Keeps a .venv that works, and replaces one that is half made or has too old a Python.
ENSURE_VENV := @{ $(BIN)/python -c '$(CHECK_VERSION)' && $(BIN)/pip --version; } >/dev/null 2>&1 || \
	{ $(PYTHON) -c '$(CHECK_VERSION)' && \
	{ $(PYTHON) -m venv --clear .venv || { rm -rf .venv; false; }; }; }

.PHONY: demo test test-lowest

demo: .venv/installed
	$(BIN)/facetsense demo

test: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest

# The tests, on the oldest Python and with each dependency at its lower bound.
test-lowest:
	$(ENSURE_VENV)
	$(BIN)/pip install --quiet "uv>=0.8"
	$(BIN)/uv venv --quiet --clear --python $(OLDEST_PYTHON) $(LOWEST)
	$(BIN)/uv pip install --python $(LOWEST) --resolution lowest-direct --editable ".[dev]"
	$(LOWEST)/bin/pytest

# If either is missing, the install runs again.
$(BIN)/python $(BIN)/pip: ;

.venv/installed: pyproject.toml $(BIN)/python $(BIN)/pip
	$(ENSURE_VENV)
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml $(BIN)/python $(BIN)/pip
	$(ENSURE_VENV)
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
