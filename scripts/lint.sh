#!/usr/bin/env bash
# The formatters and linters. `make test` compiles the C and C++ with warnings as errors.
set -euo pipefail
cd "$(dirname "$0")/.."

cargo fmt --all --check
(cd validation/asn1-reader && cargo fmt --check && cargo clippy --locked -- -D warnings)
find ns3-module omnetpp-module rust-core validation \( -name '*.cc' -o -name '*.c' -o -name '*.h' \) -print0 | xargs -0 clang-format --dry-run --Werror
find scripts ns3-module omnetpp-module -name '*.sh' -print0 | xargs -0 shellcheck -x .ci/run validation/board-model/emulate
linters=$PWD/build/python-linters/bin
(cd validation/board-model && "$linters/ruff" format --check && "$linters/ruff" check && "$linters/mypy")
cargo clippy --release --locked --workspace --all-targets -- -D warnings

# The distribution's ns-3 (3.37 on Debian 12) is the oldest that the module must compile against.
cmake -S . -B build/distribution -DPQSIM_TESTS=ON -DNS3_DIR=/usr
cmake --build build/distribution --parallel "$(nproc)" --target pqsim-ns3 pqsim-drivers
