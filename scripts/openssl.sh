#!/usr/bin/env bash
# Prints the OpenSSL to test TLS against. Post-quantum TLS came with 3.5, so where the system's is older and
# micromamba is installed, this gets conda-forge's. Otherwise those tests are skipped.
set -euo pipefail
prefix=${PQSIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pqsim}/openssl

if ! openssl list -kem-algorithms 2>/dev/null | grep -i ml-kem >/dev/null && [ ! -x "$prefix/bin/openssl" ] && command -v micromamba >/dev/null; then
  echo "About to install OpenSSL from conda-forge into $prefix" >&2
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge 'openssl>=3.5' >&2 || true
fi
if [ -x "$prefix/bin/openssl" ]; then echo "$prefix/bin/openssl"; else echo openssl; fi
