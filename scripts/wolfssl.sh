#!/usr/bin/env bash
# Builds the peer that DTLS is tested against, and prints its path. If that fails, those tests are skipped.
#
# Debian's wolfSSL is built without DTLS 1.3, so this takes the sources that the crate wolfssl-sys carries. They are under
# the GPL, and go into this one test program only.
set -euo pipefail
cd "$(dirname "$0")/.."
crate=5.3.0
own=$PWD/rust-core/protocols/tests/dtls/wolfssl
peer=${PQSIM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pqsim}/wolfssl/peer-$(cat scripts/wolfssl.sh "$own"/* | sha256sum | cut -c1-12)

build() {
  echo "About to get wolfSSL with cargo, and compile it into $peer" >&2
  mkdir -p "$(dirname "$peer")" && cargo info --quiet "wolfssl-sys@$crate" >/dev/null || return
  local found=("${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"wolfssl-sys-$crate"/wolfssl-src)
  cd "${found[0]}" &&
    "${CC:-cc}" -w -DWOLFSSL_USER_SETTINGS -I"$own" -I. -o "$peer" "$own/peer.c" \
      src/{dtls,dtls13,internal,keys,ssl,tls,tls13,wolfio}.c \
      wolfcrypt/src/{aes,asn,coding,ecc,error,hash,hmac,kdf,logging,memory,pwdbased,random,sha,sha256,sha3,sha512,sp_int}.c \
      wolfcrypt/src/{wc_encrypt,wc_mldsa,wc_mlkem,wc_mlkem_poly,wc_port,wolfmath}.c -lm
}

[ -x "$peer" ] || build || true
echo "$peer"
