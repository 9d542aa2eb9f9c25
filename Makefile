PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/sociolect demo -o demo --overwrite

test: .venv/installed-test
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

# mypy finds packages by their folders, so it is shown the layout that they install as.
lint: .venv/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/typed/sociolect
	for part in corpus kernels cluster jobs; do ln -sfn ../../../$$part build/typed/sociolect/$$part; done
	MYPYPATH=build/typed $(BIN)/mypy -p sociolect
	cd build/typed && PYTHONPATH=. ../../$(BIN)/lint-imports --no-cache ../../pyproject.toml

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
