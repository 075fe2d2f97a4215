PYTHON ?= python3
KERNEL ?= linux-image-amd64
BIN := .venv/bin
INPUTS := pyproject.toml requirements.lock tools/build_hook.py $(shell find protos -name '*.proto')
# Where an ordinary user gets the programs that tests need. Not the checkout: gcc breaks on a space in its path.
TEST_PROGRAMS := $${XDG_CACHE_HOME:-$$HOME/.cache}/dicast/test-programs
WITH_TEST_PROGRAMS := PATH="$$PATH:$(TEST_PROGRAMS)/bin" LD_LIBRARY_PATH="$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(TEST_PROGRAMS)/for-node"

.PHONY: help run setup dev test test-languages test-cgroup-v2 test-minio test-faults lint format bench screenshots protos lock

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' Makefile | expand -t 18

run: setup ## Start everything and judge the example (ARGS="--port 8090" goes to `dicast up`)
	@exec $(BIN)/dicast up --example $(ARGS)

setup: .venv/installed ## Install only, leaving .venv/bin/dicast

dev: .venv/installed-dev ## Also install what tests, lint and benchmarks need
	@$(WITH_TEST_PROGRAMS) $(BIN)/python tools/install.py programs "$(TEST_PROGRAMS)"

test: dev ## Run the tests (ARGS="-k zip" goes to pytest)
	@$(WITH_TEST_PROGRAMS) $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder --durations=15 $(ARGS)

test-languages: dev ## Install every language, and test each
	@$(WITH_TEST_PROGRAMS) $(BIN)/python tools/install.py languages
	@$(WITH_TEST_PROGRAMS) $(BIN)/pytest --all-languages tests/judge/test_languages.py $(ARGS)

test-cgroup-v2: dev ## Test the sandbox on cgroup v2, under qemu (KERNEL names another Debian kernel package)
	@$(BIN)/python tools/virtual_machine.py $(KERNEL) -k "not sampling" \
		$(or $(ARGS),tests/judge/test_isolation.py tests/judge/test_verdicts.py tests/judge/test_grader.py tests/judge/test_warm.py)

test-minio: dev ## Run the tests of storage against a second S3 server
	@$(WITH_TEST_PROGRAMS) $(BIN)/pytest --minio tests/testfiles/test_service.py tests/cluster/test_storage.py \
		tests/catalog/test_archives.py tests/catalog/test_packages.py

test-faults: dev ## Submit 10,000 solutions through 100 faults
	@$(WITH_TEST_PROGRAMS) $(BIN)/pytest --long-faults --timeout=0 -s tests/cluster/test_chaos.py

.PHONY: check-deploy
check-deploy: .venv/installed ## Validate deploy/ with Compose, Kubernetes's schemas and systemd-analyze
	@deploy/check

lint: .venv/installed-dev ## Check style, types, imports and protos
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/buf lint --config tools/buf.yaml common/dicast/descriptors.binpb
	$(BIN)/buf format protos --diff --exit-code

format: .venv/installed-dev ## Format code and protos
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/buf format protos --write

bench: dev ## Measure the speed targets (ARGS="judge" picks a group)
	@$(WITH_TEST_PROGRAMS) $(BIN)/python -m benchmarks $(ARGS)

screenshots: dev ## Take the screenshots in docs/images again
	@$(WITH_TEST_PROGRAMS) $(BIN)/python -m tests.pages.screenshots docs/images

protos: .venv/installed-dev ## Generate the stubs again
	$(BIN)/python tools/build_hook.py

# It does not install first, since the old lock may contradict the change.
lock: ## Update requirements.lock after a change to pyproject.toml (ARGS=--upgrade takes the latest of everything)
	@test -x $(BIN)/uv || $(MAKE) .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.15 --all-extras --no-header --no-annotate \
		pyproject.toml --output-file requirements.lock $(ARGS)

.venv/installed: $(INPUTS)
	@$(PYTHON) tools/install.py '.[server]'
	@touch $@

.venv/installed-dev: $(INPUTS)
	@$(PYTHON) tools/install.py '.[server,dev]'
	@touch $@ .venv/installed
