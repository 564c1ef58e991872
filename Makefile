PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/python -m pytest
SLOW := $(PYTEST) -m slow --timeout=0
# Many tests mostly wait for a camera in real time.
WORKERS ?= $(shell echo $$((2 * $$(nproc))))
DEV := $(VENV)/.dev

.PHONY: demo dev test lint reference bench soak scenarios test-kills test-web test-backup test-install test-systemd \
	test-libcamera test-aarch64 test-trixie test-home-assistant

demo: $(VENV)/.run
	$(BIN)/stirwatch demo

dev: $(DEV)

test: $(DEV)
	$(BIN)/python -c "import segcore; segcore.prepare_kernels()"
	$(PYTEST) -n $(WORKERS) --dist worksteal $(ARGS)

lint: $(DEV)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# After changing a setting.
reference: $(VENV)/.run
	$(BIN)/stirwatch example > config/stirwatch.yaml
	$(BIN)/stirwatch example --markdown > docs/settings.md

# The rest are slow; docs/development.md says what each needs.
bench: $(DEV)
	$(BIN)/python -m tests.benchmarks.targets

soak: $(DEV)
	$(BIN)/python -m tests.benchmarks.soak $(ARGS)

scenarios: $(DEV)
	$(BIN)/python -m tests.scenarios.sweep

test-kills: $(DEV)
	$(SLOW) tests/storage

test-backup: $(DEV)
	$(SLOW) -s tests/backup

test-web: $(DEV)
	$(SLOW) tests/web

test-install: $(DEV)
	$(SLOW) tests/daemon/test_install.py

test-systemd: $(DEV)
	$(SLOW) tests/system/test_installer.py tests/system/test_systemd_guest.py

test-libcamera: $(DEV)
	$(SLOW) tests/system/test_virtual_camera.py

test-aarch64: $(DEV)
	$(SLOW) tests/system/test_aarch64.py

test-trixie: $(DEV)
	tests/system/trixie_versions.sh

test-home-assistant: $(DEV)
	$(SLOW) tests/home_assistant

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e .
	touch $@

$(DEV): pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -e ".[dev]"
	touch $@ $(VENV)/.run
