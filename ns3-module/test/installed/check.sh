#!/usr/bin/env bash
# Installs the build in $1, moves the result, and builds and runs a program against it in both documented ways.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install "$1" --prefix "$work/first" >/dev/null
mv "$work/first" "$work/prefix"
cd "$work"

cmake -S "$here" -B by-cmake -DCMAKE_PREFIX_PATH="$work/prefix" >/dev/null
cmake --build by-cmake
by-cmake/outside --results=results
by-cmake/outside --results=results --ns3::PqcProtocol::Enabled=false
test "$(grep -c ',ok,' results/runs.csv)" = 2

read -ra flags < <(PKG_CONFIG_PATH="$work/prefix/lib/pkgconfig" pkg-config --cflags --libs pqsim-ns3)
"${CXX:-c++}" "$here/../../examples/pqc-udp-echo.cc" "${flags[@]}" -o by-pkg-config
./by-pkg-config

prefix/bin/pqsim check smart-city >/dev/null
