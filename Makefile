PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint docs pictures benchmarks

# In a container the user is often root. The server still listens on loopback only, with a token.
demo: $(VENV)/.installed
	$(BIN)/cmpi lab --LabApp.default_url=/lab/tree/notebooks/quickstart.ipynb \
	  $(if $(filter 0,$(shell id -u)),--allow-root) $(ARGS)

# Reordering would leave the longest files, which have few tests, to run alone at the end.
test: $(VENV)/.group-test
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.group-docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . build/site
	@echo "Open build/site/index.html"

pictures: $(VENV)/.group-test
	$(BIN)/python -m docs.pictures $(ARGS)

benchmarks: $(VENV)/.group-test $(VENV)/.group-peers
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.group-%: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet --group $*
	touch $@
