PYTHON ?= python3
BIN := .venv/bin

.PHONY: book pdf setup test lint paper benchmark gpu lab

book: .venv/extra-book  ## Execute every chapter and build the book
	$(BIN)/paperlib book

pdf: .venv/extra-book  ## Print the book, as last executed, to _build/html/book.pdf; needs Chromium
	$(BIN)/paperlib book --render-only --pdf

setup: .venv/extra-dev  ## Install the book's tools and the tests' into .venv

# Each target installs only the extra that it needs.
.venv/extra-%: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$*]"
	touch $@

test: setup  ## pytest, doctests and strict nbval, with one process for each core
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A set that cannot be fetched does not stop the rest: the book then says "not run".
paper: .venv/extra-paper  ## Fetch all data, run every experiment in full, rebuild the book
	-$(BIN)/paperlib data all
	$(BIN)/paperlib run all --full
	$(BIN)/paperlib book

benchmark: .venv/extra-benchmark  ## Rewrite the performance page's figures; needs an idle machine
	$(BIN)/python tests/benchmarks/neighbors.py --again
	$(BIN)/python tests/benchmarks/neighbors.py labellings
	for name in memory reading command suspects smoothness certificates; \
	do $(BIN)/python tests/benchmarks/$$name.py || exit; done

# It installs nothing: it takes .venv if there is one, and else the active environment.
DEVICE ?= cuda
gpu: PYTHON := $(or $(wildcard $(BIN)/python),$(PYTHON))
gpu:  ## Run the CUDA tests and rewrite the performance page's GPU table; DEVICE=cpu rehearses
	PYTHONPATH=".:book:$$PYTHONPATH" $(PYTHON) tests/benchmarks/gpu.py $(DEVICE)

lab: .venv/extra-lab  ## Open the chapters in JupyterLab
	mkdir -p .venv/share/jupyter/lab/settings
	cp notebooks/.lab.json .venv/share/jupyter/lab/settings/overrides.json
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks
