PYTHON ?= python3
VENV ?= .venv
COMMA := ,
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --quiet --constraint constraints.txt
# The tests compile every kernel for CUDA, which needs no GPU but has no macOS build.
TEST_EXTRAS ?= dev,cluster$(if $(filter Darwin,$(shell uname)),,$(COMMA)cuda)

.PHONY: help train play test quick quick-oldest-numba pytest lint constraints

help:
	@echo "make train   train an agent by self-play, and measure it against the baselines"
	@echo "make play    play the strongest agent in your browser"
	@echo "make test    run every check"
	@echo "make quick   run the tests that are not marked slow"
	@echo "Pass options on with ARGS, as in: make play ARGS=--terminal"

train: $(VENV)/installed
	$(BIN)/crib train $(ARGS)

play: $(VENV)/installed-play
	$(BIN)/crib play $(ARGS)

test: $(VENV)/installed-dev node_modules/installed
	@$(MAKE) --no-print-directory --jobs 2 lint pytest

quick: $(VENV)/installed-dev
	$(BIN)/pytest --numprocesses 2 -m "not slow" $(ARGS)

# The oldest Numba that pyproject.toml allows, beside the pinned one.
quick-oldest-numba: $(VENV)/installed-dev
	$(BIN)/python -m pip install --quiet --upgrade --target $(VENV)/oldest-numba numba==0.61.0
	PYTHONPATH=$(abspath $(VENV)/oldest-numba) $(MAKE) --no-print-directory quick

# One more process than two cores, since the browser tests spend much of their time waiting.
# A short match first compiles what all three would otherwise compile at once.
pytest: $(VENV)/installed-dev
	$(BIN)/crib eval best random --games 2 >/dev/null
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/installed-dev node_modules/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(abspath $(BIN)):$$PATH" npm run --silent check

# Pin what is installed now. CUDA's libraries are left for each build of torch to choose.
constraints: $(VENV)/installed-dev
	$(BIN)/python -m pip freeze --exclude-editable | grep -Ev '^(nvidia-|cuda-|triton)' | sed 's/+.*//' > constraints.txt

node_modules/installed: package.json package-lock.json
	@command -v npm >/dev/null || { echo "Checking the page's JavaScript needs Node.js 18 or later, with npm."; exit 1; }
	npm ci --no-audit --no-fund --ignore-scripts
	@touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv $(VENV)

# Playing needs no torch, which on Linux is most of the download. pip cannot leave a dependency out, so it is given the rest.
$(VENV)/installed-play: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV), without torch. The first time, this takes a minute."
	@$(BIN)/python -c 'import tomllib; needs = tomllib.load(open("pyproject.toml", "rb"))["project"]["dependencies"]; print(*(need for need in needs if not need.startswith(("torch", "tensorboard"))), sep="\n")' > $(VENV)/play-requirements.txt
	$(INSTALL) --requirement $(VENV)/play-requirements.txt
	$(INSTALL) --no-deps --editable .
	@touch $@

$(VENV)/installed: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV). The first time, this takes a few minutes."
	$(INSTALL) --editable .
	@touch $@ $(VENV)/installed-play

$(VENV)/installed-dev: pyproject.toml constraints.txt | $(VENV)/pyvenv.cfg
	@echo "Installing into $(VENV), with the test tools. The first time, this takes a few minutes."
	$(INSTALL) --editable ".[$(TEST_EXTRAS)]"
	@touch $@ $(VENV)/installed $(VENV)/installed-play
