PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4

.PHONY: demo test test-all lint requirements

demo: .venv/requirements.txt
	$(BIN)/python manage.py demo $(if $(PORT),--port $(PORT))

test: .venv/requirements-dev.txt
	$(PYTEST) -m "not installs" $(ARGS)

# Also tests the wheel and the official SDKs, which it installs. Needs Node 20 or later.
test-all: .venv/requirements-dev.txt
	$(PYTEST) $(ARGS)

lint: .venv/requirements-dev.txt
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

COMPILE := $(BIN)/uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate

requirements:
	$(COMPILE) --extra dev --output-file requirements-dev.txt
	$(COMPILE) --constraints requirements-dev.txt --output-file requirements.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Judgeval Site needs Python 3.11 or later.")'
	$(PYTHON) -m venv .venv

# The copy records what is installed.
.venv/%.txt: %.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@
