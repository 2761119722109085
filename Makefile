PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup demo test lint installed bench

setup: $(READY)

$(READY): pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(READY)
	mkdir -p build
	$(BIN)/sasi find --top 5 --report build/top.html
	$(BIN)/sasi extract-patterns --top 10
	$(BIN)/sasi expand --out build/grown.jsonl
	$(BIN)/sasi eval --folds 5 --ablation
	$(BIN)/sasi eval --folds 5
	$(BIN)/sasi train seeds/reviews.jsonl --out build/demo.sasi
	$(BIN)/sasi score build/demo.sasi corpora/reviews.jsonl --sentences --top 3

test: $(READY)
	$(BIN)/pytest -q

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs the last commit, from a wheel and from a git URL, and runs its jobs outside the checkout.
installed: $(READY)
	PYTHON=$(abspath $(BIN))/python bash .ci/installed

# CORPORA is a folder of the public corpora; docs/benchmarks.md says which.
CORPORA ?= ../shared/corpora
BENCHMARKS ?= feedback themes find find_speed label service speed scale accuracy
bench: $(READY)
	$(BIN)/pip install --quiet --editable '.[bench]'
	set -e; for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name $(CORPORA); done
