# Needs only make and Python 3.11 to 3.13. Choose another Python with PYTHON=...
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null \
	&& echo $$p && break; done)
UV := .tools/bin/uv
BIN := .venv/bin
READY := .venv/.ready

.PHONY: book setup test lint publish

book: $(READY)  ## the book, in _build/html; LOG=events.csv reports on your own log
	$(BIN)/seqrec book $(if $(LOG),"$(LOG)")

setup: $(READY)  ## .venv, with the versions in uv.lock

test: $(READY)  ## unit tests, every chapter on a simulated log, and the committed results
	$(BIN)/pytest --nbval --nbval-current-env tests seqrec notebooks/*.ipynb

lint: $(READY)  ## style, types, and that imports point one way
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

publish: $(READY)  ## rewrite the committed notebooks: all, or CHAPTERS="rouge analogy"
	$(BIN)/python -m seqrec.book.publish $(CHAPTERS)

$(READY): pyproject.toml uv.lock | $(UV)
	$(UV) sync --frozen --inexact --compile-bytecode --python .tools/bin/python
	touch $@

$(UV):
	@test -n "$(PYTHON)" || { echo "seqrec needs Python 3.11, 3.12 or 3.13" >&2; exit 1; }
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet "uv>=0.8"
