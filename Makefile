# Needs only make and the Python in .python-version. PORT=8080 and PYTHON=PATH can be given on the command line.
PYTHON ?= python$(shell cat .python-version)
PORT ?= 8000
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# pip compiles no editable install, and where PYTHONDONTWRITEBYTECODE is set nothing else would.
COMPILE := $(BIN)/python -m compileall -q empathy_site annotation generation evaluation

.PHONY: run test lint bench lock

run: .venv/installed
	@exec $(BIN)/empathy-site serve --demo --port $(PORT)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.side_by_side
	$(BIN)/python -m benchmarks.many_raters
	$(BIN)/python -m benchmarks.faults
	$(BIN)/python -m benchmarks.pages_and_commands
	$(BIN)/python -m benchmarks.cause_team
	$(BIN)/python -m benchmarks.metrics
	$(BIN)/python -m benchmarks.lora
	$(BIN)/python -m benchmarks.error_rates
	$(BIN)/python -m benchmarks.fewer_judgments

# Records what is installed as the locked versions. A local suffix such as +cpu is not part of a version, and
# torch itself pins its CUDA libraries.
lock:
	$(BIN)/python -m pip freeze --exclude-editable | sed -E 's/\+.*//; /^(nvidia|cuda|triton)/d' > constraints.txt

.venv/pyvenv.cfg: .python-version
	@command -v $(PYTHON) >/dev/null || { echo '$(PYTHON) is needed. Install it, or give its path: make run PYTHON=PATH'; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing into .venv. The first time takes a few minutes."
	$(INSTALL) '.[models]'
	@$(COMPILE)
	@touch $@

.venv/installed-dev: pyproject.toml constraints.txt .venv/pyvenv.cfg
	@echo "Installing into .venv, with the test tools. The first time takes a few minutes."
	$(INSTALL) '.[models,dev]'
	@$(COMPILE)
	@touch .venv/installed $@
