# make splits names at spaces, so every path here is relative, and the checkout's own is only ever quoted.
VENV := .venv
BIN := $(VENV)/bin
NEWEST := .newest
CLIENTS := .clients
ACTIONLINT := $(NEWEST)/actionlint
SOURCE := domain journal projections adapters engine entrypoints
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --config-settings editable_mode=strict
NPM := npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel error
ACTIVE := PATH="$$PWD/$(BIN):$$PATH"
PYTEST := $(ACTIVE) $(BIN)/pytest -q
FAST := tests/domain tests/projections tests/adapters tests/engine/plan tests/engine/records tests/test_layout.py \
	tests/promises/test_surface.py tests/promises/test_defaults.py $(wildcard tests/entrypoints/mcp/*ing_tools.py) \
	--ignore=tests/adapters/input/test_large_input.py --ignore=tests/adapters/agents/test_processes.py
STRICT := error::DeprecationWarning,error::PendingDeprecationWarning
SIZE := 1
SEED := 1

.PHONY: install dev demo test test-full test-fast test-postgres test-clients test-install test-newest test-strictly \
	lint lint-recipe bench soak always

# A strict editable install links each file, so it is repeated whenever the list of files changes.
install: $(VENV)/installed
	@mkdir -p build && find $(SOURCE) -type f -not -name '*.pyc' | sort > build/files.new
	@cmp -s build/files.new build/files || { $(INSTALL) --no-deps -e . && mv build/files.new build/files; }
	@$(BIN)/python -m compileall -q build/__editable__*  # as pip does for a wheel, even where Python writes no cache

dev: $(VENV)/installed-dev install

$(VENV)/pyvenv.cfg: always
	@.ci/venv $(VENV) "$(PYTHON)"

$(VENV)/installed: pyproject.toml $(VENV)/pyvenv.cfg
	$(INSTALL) -e .
	@touch $@

$(VENV)/installed-dev: $(VENV)/installed
	$(INSTALL) -e '.[dev]'
	@touch $@

demo: install
	$(ACTIVE) bash examples/tour.sh

test: dev
	$(PYTEST) -n auto --dist worksteal --warm --sample=7

test-full: dev
	$(PYTEST) -n auto --dist worksteal

test-fast: dev
	$(PYTEST) -n auto --dist worksteal --warm $(FAST)

test-postgres: dev
	$(PYTEST) -m postgres

# These tests spend much of their time waiting, so there are more at once than a small machine has cores.
test-clients: dev $(CLIENTS)/installed
	$(PYTEST) -n 3 --dist worksteal -m clients tests/clients

# No package's own script is run. Each client's program comes as a package for this platform.
$(CLIENTS)/installed: tests/clients/package.json
	@mkdir -p $(CLIENTS) && cp $< $(CLIENTS)
	$(NPM) --prefix $(CLIENTS)
	@touch $@

test-install: install
	$(ACTIVE) bash tests/install.sh

test-newest:
	.ci/newest $(NEWEST)/tools
	PATH="$$PWD/$(NEWEST)/tools/bin:$$PATH" $(MAKE) test-strictly VENV=$(NEWEST)/venv PYTHON=$(NEWEST)/tools/bin/python

# The variables are set on these lines alone, since pip's deprecations are not ours to mend.
test-strictly: dev
	$(ACTIVE) PYTHONWARNINGS=$(STRICT) GIT_DEFAULT_REF_FORMAT=reftable bash examples/tour.sh
	PYTHONWARNINGS=$(STRICT) $(PYTEST) --ref-format=reftable -n auto --dist worksteal \
		tests/test_surroundings.py tests/engine/git tests/engine/core/test_clones.py tests/engine/core/branches \
		tests/safety/test_committed_files.py tests/safety/test_ordinary_git.py

lint: dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	cd $(VENV) && bin/mypy --config-file ../pyproject.toml
	$(BIN)/lint-imports --no-cache

lint-recipe: $(ACTIONLINT)/bin/actionlint
	PATH="$$PWD/$(ACTIONLINT)/bin:$$PATH" actionlint examples/audit.yml

$(ACTIONLINT)/bin/actionlint:
	micromamba create --yes --quiet --prefix "$$PWD/$(ACTIONLINT)" --override-channels --channel conda-forge \
		actionlint shellcheck

bench: dev
	$(ACTIVE) $(BIN)/python -m benchmarks $(ONLY)

soak: dev
	export $(ACTIVE) && cd tests && python -m soak --size $(SIZE) --seed $(SEED) $(ONLY)
ifndef ONLY
	EVERY_GIT_CALL=1 $(PYTEST) -n auto tests/engine/git/test_kills.py
	for seed in 2 3 4 5 6; do LINK_SEED=$$seed $(PYTEST) -n auto tests/safety/test_links.py -k every_path || exit 1; done
	BRANCH_SEEDS=200 $(PYTEST) -n auto tests/engine/core/branches/test_model.py
	REDACTION_SEEDS=40 $(PYTEST) -n auto tests/engine/audit/test_redaction.py -k any_order
	CLONE_SEEDS=100 $(PYTEST) -n auto tests/engine/core/test_clones.py -k three_clones
endif
