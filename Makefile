SCENARIO ?= smart-city
PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
JOBS := $(shell nproc)
PQSIM := $(or $(CARGO_TARGET_DIR),target)/release/pqsim
# Where scripts/setup.sh puts Rust.
export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)

# Everything uses Cargo's release profile, so liboqs is compiled once.
.PHONY: run build test lint bench install package
.NOTPARALLEL:
MAKEFLAGS += --no-print-directory

run: build
	$(PQSIM) run $(SCENARIO) $(ARGS)

build:
	@scripts/setup.sh build
	cargo build --release --locked

test: build
	@scripts/setup.sh test
	cargo test --release --locked
	cmake -S . -B build/test -DPQSIM_TESTS=ON -DNS3_DIR="$(NS3_DIR)"
	cmake --build build/test --parallel $(JOBS)
	cd build/test && ctest --parallel $(JOBS) --output-on-failure

lint:
	@scripts/setup.sh lint
	scripts/lint.sh

bench:
	@scripts/setup.sh build
	cargo bench --locked --workspace --bench bridge

install: build
	cmake -S . -B build/install -DNS3_DIR="$(NS3_DIR)"
	cmake --build build/install --parallel $(JOBS)
	cmake --install build/install --prefix "$(abspath $(PREFIX))" >/dev/null
	@echo "Installed in $(abspath $(PREFIX))"

# Source only: docs/install.md says why.
package:
	mkdir -p dist
	git archive --prefix=pqsim-$(VERSION)/ --output=dist/pqsim-$(VERSION).tar.gz HEAD
