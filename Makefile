PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint dev

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev,celery]"
	touch $@

demo: install
	$(BIN)/jcas demo

test: install
	$(BIN)/python -m pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

dev: install
	$(BIN)/dagster dev
