# Options go in ARGS: `make run ARGS="--port 9000"`, `make test ARGS="-k metrics"`.
PYTHON ?= python3
UV ?= uv

BIN := .venv/bin
# The lock files list every package, and Python compiles the modules it uses as it imports them.
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --no-deps --no-compile --quiet
LOCK := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"

# With this set, as it often is in containers, every start would compile SciPy again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint study lock simulation

run: .venv/.runtime
	$(BIN)/scorefold serve $(ARGS)

# One thread a process: the test processes already fill the cores.
test: .venv/.dev
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile $(ARGS)

simulation: .venv/.dev
	$(BIN)/python -m benchmarks.simulation

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pip --disable-pip-version-check check

# Rewrites the figures of docs/study.md. ARGS="glass2 pima" prints those sets' scores instead.
study: .venv/.dev
	$(BIN)/python -m benchmarks.study $(ARGS)

.PHONY: openapi clients

openapi: .venv/.runtime
	$(BIN)/python -m tests.contract.committed_document

# Needs Go, Java and Node: see docs/clients.md.
clients: .venv/.dev build/generators/.installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 tests/clients/check.py $(ARGS)

build/generators/.installed: requirements/clients.txt
	@echo "Building $(@D) from $<"
	@$(PYTHON) -m venv --clear $(@D)
	@$(subst $(BIN),$(@D)/bin,$(INSTALL)) --requirement $<
	@touch $@

# Keeps the present pins where it can; ARGS=--upgrade moves them. The runtime pins follow the
# development ones, so that the tests run on the versions that are served.
lock:
	$(LOCK) --all-extras --output-file requirements/dev.txt $(ARGS)
	$(LOCK) --constraint requirements/dev.txt --output-file requirements/runtime.txt
	$(LOCK) --constraint requirements/dev.txt --extra cluster --output-file requirements/cluster.txt
	$(filter-out pyproject.toml,$(LOCK)) --group clients --output-file requirements/clients.txt $(ARGS)

# Each marker is written last, so that an interrupted install is started again.
.venv/.runtime: requirements/runtime.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "Scorefold needs Python 3.11 or newer; $(PYTHON) is older or missing." \
			"Name another: make $(MAKECMDGOALS) PYTHON=python3.12" >&2; exit 1; }
	@echo "Building .venv from requirements/runtime.txt"
	@$(PYTHON) -m venv --clear .venv
	@$(INSTALL) --requirement requirements/runtime.txt
	@$(INSTALL) --editable .
	@touch $@

.venv/.dev: .venv/.runtime requirements/dev.txt
	@echo "Adding requirements/dev.txt to .venv"
	@$(INSTALL) --requirement requirements/dev.txt
	@touch $@
