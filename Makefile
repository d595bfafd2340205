PYTHON ?= python3
BIN := .venv/bin
# The PostgreSQL server for the targets that need one. Each test run makes its own databases there.
POSTGRES_URL ?= postgresql://postgres@127.0.0.1:5432/postgres
PYTEST := $(BIN)/pytest -q -n auto
# These need a browser, outside services or a build, and have targets of their own.
QUICK := tests --ignore tests/browser --ignore tests/faults --ignore tests/packaging

.PHONY: install run demo test test-postgres test-browser test-faults test-packaging lint bench

.venv/server: pyproject.toml client/pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e . -e client
	@touch $@

.venv/dev: .venv/server requirements.txt
	$(BIN)/pip install -q -r requirements.txt
	@touch $@

.venv/bench: .venv/dev benchmarks/requirements.txt
	$(BIN)/pip install -q -r benchmarks/requirements.txt
	@touch $@

install: .venv/dev

run: .venv/server
	$(BIN)/python manage.py serve $(ARGS)

demo: .venv/server
	$(BIN)/python manage.py demo --serve $(ARGS)

test: .venv/dev
	env -u DATABASE_URL -u CELERY_BROKER_URL $(PYTEST) $(QUICK)

test-postgres: .venv/dev
	DATABASE_URL=$(POSTGRES_URL) $(PYTEST) $(QUICK)

test-browser: .venv/dev
	env -u DATABASE_URL $(BIN)/pytest -q tests/browser

test-faults: .venv/dev
	env -u DATABASE_URL $(BIN)/pytest -q tests/faults

test-packaging: .venv/dev
	env -u DATABASE_URL $(BIN)/pytest -q tests/packaging

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/bench
	$(BIN)/python -m benchmarks.lifecycle $(ARGS)
