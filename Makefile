# Each target sets up what it needs in .venv, from Python 3.11+, make and a C compiler alone.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check
SOURCES := pyproject.toml meson.build $(shell find cext src -type f ! -name '*.pyc')
CORPUS ?= build/demo/synthetic-korean.txt
WORD ?= 학교
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test lint bench fuzz clean

demo: $(VENV)/installed $(CORPUS)
	mkdir -p build/demo
	$(BIN)/w2v train "$(CORPUS)" -o build/demo/vectors.bin
	$(BIN)/w2v query build/demo/vectors.bin $(WORD)

test: $(VENV)/installed $(VENV)/group-test $(VENV)/extras
	$(BIN)/pytest --numprocesses auto $(ARGS)

lint: $(VENV)/installed $(VENV)/group-lint $(VENV)/extras
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/cython-lint cext/*/*.pyx cext/*/*.pxd
	$(BIN)/lint-imports

bench: $(VENV)/installed $(VENV)/group-test $(VENV)/extras
	$(BIN)/python -m bench $(ARGS)

fuzz: $(VENV)/installed $(VENV)/group-build $(VENV)/group-fuzz
	$(BIN)/python tests/fuzz $(ARGS)

clean:
	rm -rf build $(VENV)

build/demo/synthetic-korean.txt: tests/synthetic_korean.py | $(VENV)/created
	@echo "Generating a synthetic Korean corpus. For real text: make demo CORPUS=path"
	mkdir -p $(@D)
	$(BIN)/python $< $@

$(VENV)/created:
	$(PYTHON) -m venv $(VENV)
	$(PIP) 'pip>=25.1'
	touch $@

$(VENV)/group-%: pyproject.toml | $(VENV)/created
	$(PIP) --group $*
	touch $@

# The build folder is kept, so that only what changed is compiled again.
$(VENV)/installed: $(SOURCES) $(VENV)/group-build
	rm -rf $(VENV)/dist
	$(BIN)/python -m pip wheel --quiet --no-deps \
		--no-build-isolation -Cbuild-dir=$(VENV)/build --wheel-dir $(VENV)/dist .
	$(PIP) --force-reinstall --no-deps $(VENV)/dist/*.whl
	$(PIP) $(VENV)/dist/*.whl
	touch $@

$(VENV)/extras: pyproject.toml | $(VENV)/installed
	$(PIP) "$$(echo $(VENV)/dist/*.whl)[all]"
	touch $@
