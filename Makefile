# Needs only make and Python 3.11 to 3.13. Choose another Python with PYTHON=...
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$p && break; done)
UV := .tools/bin/uv
SYNC := $(UV) sync --frozen --inexact --compile-bytecode --python .tools/bin/python
BIN := .venv/bin
READY := .venv/.ready
# A test process a core, each on one thread. A notebook's cells must stay in one process.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 pytest -n auto --maxprocesses 4 --dist loadscope

.PHONY: book lab setup test test-lowest lint publish

book: $(READY)  ## the book, in _build/html; LOG=events.csv reports on your own log
	$(BIN)/seqrec book $(if $(LOG),"$(LOG)")

lab: $(READY)  ## the chapters, in JupyterLab
	$(SYNC) --extra lab
	$(BIN)/jupyter lab notebooks

setup: $(READY)  ## .venv, with the versions in uv.lock

test: $(READY)  ## unit tests, every chapter on a simulated log, and the committed results
	PATH="$(CURDIR)/$(BIN):$$PATH" $(PYTEST) --nbval --nbval-current-env notebooks/*.ipynb tests seqrec

test-lowest: | $(UV)  ## the models, readers and saved files, on the lowest versions that we allow
	$(UV) venv --quiet --clear --python .tools/bin/python .lowest
	$(UV) pip install --quiet --python .lowest --resolution lowest-direct --editable .
	$(UV) pip install --quiet --python .lowest pytest pytest-xdist hypothesis
	PATH="$(CURDIR)/.lowest/bin:$$PATH" NUMBA_CACHE_DIR=.lowest/numba $(PYTEST) -k "not transformer" \
		tests/core tests/sequences/test_contract.py tests/actions/test_contract.py tests/store \
		tests/data/test_reading.py

lint: $(READY)  ## style, types, and that imports point one way
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

publish: $(READY)  ## rewrite the committed notebooks: all, or CHAPTERS="rouge analogy"
	$(BIN)/python -m seqrec.book.publish $(CHAPTERS)

$(READY): pyproject.toml uv.lock | $(UV)
	$(SYNC)
	touch $@

$(UV):
	@test -n "$(PYTHON)" || { echo "seqrec needs Python 3.11, 3.12 or 3.13" >&2; exit 1; }
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.8"
