PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
CORES ?= all
FIGURES_VENV := .venv-figures
BIN := $(VENV)/bin

.PHONY: help install quick figures test lint bench mutations check-slurm check-install

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 16

install: $(VENV)/.installed ## Build .venv from the pinned list

quick: install ## Run every study at the quick scale, into reproduction/quick/
	$(BIN)/snakemake --cores $(CORES) --config scale=quick
	@echo "Report: reproduction/quick/paper/report.pdf and report.html"
	@echo "To use snakemake and replay-study yourself: source $(BIN)/activate"

figures: $(FIGURES_VENV)/.installed ## Redraw figures/ and the report from results/, without torch
	$(FIGURES_VENV)/bin/snakemake figures --cores 1

test: $(VENV)/.development ## Run the tests
	$(BIN)/python -m pytest -n 2 --dist worksteal

lint: $(VENV)/.development ## Check style, formatting and types
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile

bench: $(VENV)/.development ## Time us beside PFRL and Stable-Baselines3
	$(BIN)/python benchmarks/run.py

mutations: $(VENV)/.development ## Break the code on purpose, and see the tests fail
	$(BIN)/python tests/mutations.py

check-slurm: $(VENV)/.development ## Run on a one-node Slurm; needs slurm-wlm, munge and root
	tests/workflow/with_slurm.sh $(BIN)/python -m pytest -m slurm tests/workflow

check-install: ## Install from a wheel and from a git URL, and reproduce with each
	PYTHON=$(PYTHON) tests/workflow/check_install.sh

$(VENV)/.installed: envs/figures.txt envs/requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -r envs/requirements.txt -e .
	touch $@

$(VENV)/.development: $(VENV)/.installed envs/development.txt envs/peers.txt
	$(BIN)/python -m pip install --quiet -r envs/development.txt
	$(BIN)/python -m pip install --quiet --no-deps -r envs/peers.txt
	touch $@

$(FIGURES_VENV)/.installed: envs/figures.txt
	$(PYTHON) -m venv $(FIGURES_VENV)
	$(FIGURES_VENV)/bin/python -m pip install --quiet -r envs/figures.txt
	touch $@
