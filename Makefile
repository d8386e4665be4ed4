PYTHON ?= python3
BIN := .venv/bin

.PHONY: book setup test lint paper benchmark lab

book: setup  ## Execute every chapter and build the book
	$(BIN)/paperlib book

setup: .venv/installed  ## Install into .venv

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

test: setup  ## pytest, doctests and strict nbval
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

paper: setup  ## Fetch all data, run every experiment in full, rebuild the book
	$(BIN)/paperlib data all
	$(BIN)/paperlib run all --full
	$(BIN)/paperlib book

benchmark: setup  ## Rewrite the tables of the performance page; needs an idle machine
	$(BIN)/python tests/benchmarks/neighbors.py
	$(BIN)/python tests/benchmarks/memory.py
	$(BIN)/python tests/benchmarks/smoothness.py

lab: setup  ## Open the chapters in JupyterLab
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[lab]"
	$(BIN)/jupyter lab notebooks
