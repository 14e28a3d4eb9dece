# With QIIME=<release>, use .envs/<release>. Without it, use the active QIIME 2, or else 2022.11.
ifndef QIIME
ACTIVE := $(shell python -c 'import importlib.util as u, sys; u.find_spec("qiime2") and print(sys.executable)' 2>/dev/null)
endif
QIIME ?= 2022.11
PYTHON := $(or $(ACTIVE),$(CURDIR)/.envs/$(QIIME)/bin/python)

.PHONY: demo test lint env bench docs

demo: env
	@"$(PYTHON)" -m examples.demo demo-results

test: lint
	@ci/system-packages redis-server webdis chromium chromedriver=chromium-driver
	OMP_NUM_THREADS=1 "$(PYTHON)" -m pytest -q -n 2 --dist loadfile $(TESTS)

lint: env
	"$(PYTHON)" -m ruff check .
	"$(PYTHON)" -m ruff format --check .
	"$(PYTHON)" -m mypy

env:
ifdef ACTIVE
	@ci/prepare-active-env "$(PYTHON)"
else
	@ci/build-env $(QIIME)
endif

bench:
	@ci/system-packages redis-server webdis vsearch kraken2
	@ci/build-env 2024.5
	@ci/build-env original
	.envs/2024.5/bin/python -m benchmarks $(BENCH)

docs: env
	"$(PYTHON)" docs/generate_actions.py >docs/actions.md
