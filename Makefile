# Options go in ARGS: `make run ARGS="--port 9000"`, `make test ARGS="-k metrics"`.
PYTHON ?= python3
UV ?= uv

BIN := .venv/bin
# The lock files list every package, and Python compiles the modules it uses as it imports them.
INSTALL := $(BIN)/python -m pip install --disable-pip-version-check --no-deps --no-compile --quiet
LOCK := $(UV) pip compile pyproject.toml --quiet --universal --python-version 3.11 \
	--no-annotate --custom-compile-command "make lock"
# One thread a process: the test processes already fill the cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4
# Every test run imports most of these. Left to the tests, each process would compile them at once.
HEAVY := $(addprefix .venv/lib/python*/site-packages/,matplotlib numpy polars scipy sklearn)

# With this set, as it often is in containers, every start would compile SciPy again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-slow lint study lock simulation streams faults bench generated fuzz installs clients

run: .venv/.runtime
	$(BIN)/scorefold serve $(ARGS)

test: .venv/.dev
	$(PYTEST) --dist worksteal -m "not slow" $(ARGS)

# A file's tests stay together: they share servers that are costly to start.
test-slow: .venv/.dev
	$(PYTEST) --dist loadfile -m slow $(ARGS)

# Prints the tables of docs/methods/speed.md. ARGS=races prints one of them.
bench: .venv/.dev
	$(BIN)/python -m benchmarks.speed $(ARGS)

simulation: .venv/.dev
	$(BIN)/python -m benchmarks.simulation $(ARGS)

# Replays monitors on real streams. ARGS="FOLDER --write" adds a folder's, and rewrites the figures.
streams: build/study/.installed
	PYTHONPATH=build/study $(BIN)/python -m benchmarks.simulation.monitors $(ARGS)

# Needs Linux and PostgreSQL. ARGS="kills --kills 5" runs one scenario, briefly.
faults: .venv/.dev
	$(BIN)/python -m benchmarks.faults $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m pip --disable-pip-version-check check

# Rewrites the figures of docs/methods/study.md. ARGS="glass2 pima" prints those sets' scores instead.
study: build/study/.installed
	PYTHONPATH=build/study $(BIN)/python -m benchmarks.study $(ARGS)

# Rewrites openapi.json and docs/reference/. Tests fail while one is stale.
generated: .venv/.runtime
	$(BIN)/python -m scripts.generate

# Requests made from the OpenAPI document. ARGS="--examples 1000 --seed 7" looks for longer.
fuzz: .venv/.dev
	$(BIN)/python -m tests.fuzz $(ARGS)

# Installs the last commit with pip, on the newest dependencies and on the lowest. INSTALL_PYTHON
# names another interpreter to install it for, on the newest only.
installs: .venv/.dev
	$(BIN)/python -m pytest tests/installs/check_installs.py $(ARGS)

# Needs Go, Java and Node: see docs/contributing.md.
clients: .venv/.dev build/generators/.installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 tests/clients/check.py $(ARGS)

build/generators/.installed: requirements/clients.txt
	@echo "Building $(@D) from $<"
	@$(PYTHON) -m venv --clear $(@D)
	@$(subst $(BIN),$(@D)/bin,$(INSTALL)) --requirement $<
	@touch $@

build/study/.installed: requirements/study.txt .venv/.dev
	@echo "Building $(@D) from $<"
	@$(INSTALL) --upgrade --target $(@D) --requirement $<
	@touch $@

# Keeps the present pins where it can; ARGS=--upgrade moves them. The runtime pins follow the
# development ones, so that the tests run on the versions that are served.
lock:
	$(LOCK) --all-extras --output-file requirements/dev.txt $(ARGS)
	$(LOCK) --constraint requirements/dev.txt --output-file requirements/runtime.txt
	$(LOCK) --constraint requirements/dev.txt --extra cluster --output-file requirements/cluster.txt
	$(filter-out pyproject.toml,$(LOCK)) --group clients --output-file requirements/clients.txt $(ARGS)
	$(filter-out pyproject.toml,$(LOCK)) --group study --no-deps --output-file requirements/study.txt $(ARGS)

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
	@$(BIN)/python -m compileall -qq -x /tests/ $(HEAVY) & \
		$(INSTALL) --requirement requirements/dev.txt && wait
	@touch $@
