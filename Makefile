# Each target sets up what it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin
FUZZ_SECONDS ?= 600
CYTHON := $(shell find fastrnn -name '*.pyx' -o -name '*.pxd')
COMPILED := $(CYTHON) $(shell find fastrnn -name '*.[ch]') setup.py pyproject.toml
IN_PARALLEL := --numprocesses auto --maxprocesses 8 --dist loadfile

.PHONY: run test test-transformer lint docs sanitize english clean

run: .venv/built
	echo "The old ferry was finally sold to a museum." | $(BIN)/fastrnn parse --format pretty

test: .venv/tools
	$(BIN)/pytest -q $(IN_PARALLEL)

# PyTorch goes into an environment of its own, which also sees the packages of .venv.
TORCH := build/torch/bin
$(TORCH)/ready: | .venv/tools
	$(BIN)/python -m venv build/torch
	$(BIN)/python -c "import site; print(f'import site; site.addsitedir({site.getsitepackages()[0]!r})')" \
		> "$$($(TORCH)/python -c 'import site; print(site.getsitepackages()[0])')/fastrnn.pth"
	$(TORCH)/pip install -q torch==2.13.0 transformers
	touch $@

test-transformer: .venv/tools $(TORCH)/ready
	$(TORCH)/python -m pytest -q tests/with_torch

docs: .venv/built
	$(BIN)/pip install -q 'fastrnn[docs]'
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" $(BIN)/cython-lint $(CYTHON)
	$(BIN)/lint-imports
	$(BIN)/mypy

# Builds a copy with AddressSanitizer, UBSan and bounds checks; then tests and fuzzes it. Needs GCC.
SANITIZED := cd build/sanitized && PYTHONPATH=$(CURDIR)/build/sanitized PYTHONMALLOC=malloc \
	ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	$(abspath $(BIN))/python
sanitize: .venv/tools
	mkdir -p build/sanitized
	tar -c --exclude='*.so' --exclude=__pycache__ fastrnn tests docs examples setup.py \
		pyproject.toml README.md LICENSE NOTICE | tar -x -C build/sanitized
	cd build/sanitized && FASTRNN_SANITIZE=1 $(abspath $(BIN))/python setup.py -q build_ext --inplace
	$(SANITIZED) -m pytest -q --capture=sys $(IN_PARALLEL)
	$(SANITIZED) tests/fuzz.py $(FUZZ_SECONDS)

# Trains new English models. It takes hours, and goes on from where it was stopped.
english: $(TORCH)/ready
	$(MAKE) -C scripts/english PYTHON=$(abspath $(TORCH))/python

include tests/platforms/platforms.mk

clean:
	rm -rf .venv build dist *.egg-info
	find fastrnn -name '*.so' -delete

$(BIN)/python:
	$(PYTHON) -m venv .venv

# After an edit to compiled code, only the modules that depend on it are built again.
INSTALL := $(BIN)/pip install -q 'setuptools>=77.0.1' 'Cython>=3.1' \
	&& $(BIN)/pip install -q --no-build-isolation -e .
REBUILD := $(BIN)/python setup.py -q build_ext --inplace
.venv/built: $(COMPILED) | $(BIN)/python
	$(if $(filter setup.py pyproject.toml,$?),$(INSTALL),$(REBUILD))
	touch $@

# pip keeps the fastrnn that is installed, and adds what its extra lists.
.venv/tools: pyproject.toml | .venv/built
	$(BIN)/pip install -q 'fastrnn[dev]'
	touch $@
