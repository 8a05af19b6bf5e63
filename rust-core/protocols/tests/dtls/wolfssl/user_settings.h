// The parts of wolfSSL that the tests use, and no more, since it is compiled for them.
#pragma once

#define WOLFSSL_DTLS
#define WOLFSSL_DTLS13
#define WOLFSSL_TLS13
#define WOLFSSL_SEND_HRR_COOKIE
#define WOLFSSL_DTLS_CH_FRAG
#define WOLFSSL_DTLS_MTU
// Otherwise it goes by the clock of the host, and refuses to repeat a flight at once.
#define DTLS13_MIN_RTX_INTERVAL 0
#define WOLFSSL_W64_WRAPPER
#define HAVE_TLS_EXTENSIONS
#define HAVE_SUPPORTED_CURVES
#define HAVE_SESSION_TICKET
#define HAVE_RPK

#define HAVE_AESGCM
#define WOLFSSL_AES_DIRECT
#define HAVE_HKDF
#define WOLFSSL_SHA384
#define WOLFSSL_SHA3
#define WOLFSSL_SHAKE128
#define WOLFSSL_SHAKE256
#define HAVE_ECC
#define WOLFSSL_SP_MATH_ALL
#define WOLFSSL_HAVE_MLKEM
#define WOLFSSL_PQC_HYBRIDS
#define WOLFSSL_HAVE_MLDSA

#define SINGLE_THREADED
#define WC_NO_HARDEN
#define WOLFSSL_IGNORE_FILE_WARN
#define WOLFSSL_NO_TLS12
#define NO_OLD_TLS
#define NO_DES3
#define NO_DH
#define NO_DSA
#define NO_MD4
#define NO_MD5
#define NO_RC4
#define NO_RSA
