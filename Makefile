# Each target installs what it needs first. `make help` lists them.

BUILD ?= build
VENV ?= .venv
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 900
# Set to `true` to leave the system's packages alone.
INSTALL_PACKAGES ?= scripts/install-packages.sh

TOOLS := rvp-compile rvp-sim rvp-opt rvp-translate
# A wheel needs a C library as new as the one that it was linked against.
PLATFORM = manylinux_$(subst .,_,$(lastword $(shell getconf GNU_LIBC_VERSION)))_$(shell uname -m)
DEMO := examples/keyword_spotter
export RVP_BIN := $(abspath $(BUILD))/bin
export PATH := $(RVP_BIN):$(abspath $(VENV))/bin:$(PATH)

.NOTPARALLEL:
.PHONY: all demo test test-sanitize lint deps baseline docs benchmark fuzz install deb wheel help
.PHONY: configure packages-build packages-test packages-lint

all: configure $(BUILD)/bin/rvp ## Build the tools and the plugin
	cmake --build $(BUILD)

demo: configure $(BUILD)/bin/rvp ## Compile a small model both ways and compare the profiles
	cmake --build $(BUILD) --target $(TOOLS)
	rvp compare $(DEMO)/model.tflite

test: packages-test all $(VENV)/.test ## Run every test
	cmake --build $(BUILD) --target check-rvp
	pytest --numprocesses=auto --dist=loadgroup

test-sanitize: packages-test ## Run every test under ASan and UBSan
	$(MAKE) test BUILD=$(BUILD)-sanitize CMAKE_FLAGS='$(CMAKE_FLAGS) -DRVP_SANITIZE=ON'

lint: packages-lint all $(VENV)/.lint ## Run clang-format, clang-tidy, ruff and mypy
	scripts/lint.sh $(BUILD)

deps: packages-build packages-test packages-lint $(VENV)/.test $(VENV)/.lint ## Only install

baseline: all ## Record the instruction counts that the tests hold the compiler to
	rvp bench regression --save-baseline python/tests/baseline.json

docs: all ## Rewrite the generated pages of the manual
	rvp-translate --list-operators > docs/operators.md
	rvp-translate --list-onnx-operators > docs/onnx-operators.md
	python scripts/reference_docs.py dialect > docs/dialect.md
	python scripts/reference_docs.py passes > docs/passes.md

benchmark: all ## Measure compile time and memory as models grow
	python scripts/compile_time.py

fuzz: packages-test $(VENV)/.run ## Run each fuzzer for FUZZ_SECONDS
	$(MAKE) configure BUILD=$(BUILD)-fuzz CMAKE_FLAGS='$(CMAKE_FLAGS) -DRVP_BUILD_FUZZERS=ON'
	cmake --build $(BUILD)-fuzz --target rvp-fuzzers
	python test/fuzz/fuzz.py --build $(BUILD)-fuzz --seconds $(FUZZ_SECONDS)

install: all ## Install the tools, libraries and headers under PREFIX
	cmake --install $(BUILD) --prefix $(PREFIX)

deb: packages-test all ## Build a Debian package in the build folder
	cmake --build $(BUILD) --target package

wheel: configure $(VENV)/.run ## Build a wheel that needs only Python, in the build folder
	cmake --build $(BUILD) --target rvp-wheel-tools
	pip wheel --quiet --no-deps --wheel-dir $(BUILD) . \
	  --config-settings cmake.source-dir=cmake/wheel \
	  --config-settings cmake.define.RVP_BUILD=$(abspath $(BUILD)) \
	  --config-settings wheel.tags=py3-none-$(PLATFORM)
	@ls $(BUILD)/*.whl

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1\t\2/p' Makefile | expand -t 16

configure: packages-build
	cmake -G Ninja -B $(BUILD) -C cmake/PreferClang.cmake $(CMAKE_FLAGS)

packages-build packages-test packages-lint: packages-%:
	@$(INSTALL_PACKAGES) $*

$(VENV)/.run: pyproject.toml | packages-build
	python3 scripts/create_venv.py $(VENV)
	@touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: $(VENV)/.run
	python3 scripts/create_venv.py $(VENV) verify $*
	@touch $@

$(BUILD)/bin/rvp: $(VENV)/.run
	@mkdir -p $(@D)
	@printf '#!/bin/sh\nRVP_BIN="%s" exec "%s" -m rvp "$$@"\n' \
	  "$(RVP_BIN)" "$(abspath $(VENV))/bin/python" > $@
	@chmod +x $@
