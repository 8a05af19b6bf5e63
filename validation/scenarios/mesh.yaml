# The smallest mesh of the study that claims 15 to 25 ms a transaction.
duration: 4min
network: {kind: mesh, nodes: 50, layout: {kind: grid, spacing: 50m}}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {protocol: edhoc, credentials: by-reference}
traffic: {interval: 1h, start_window: 2min}
cases:
  ecc: {security.kem: ECDH-P256, security.signature: ECDSA-P256}
  rsa: {security.kem: ECDH-P256, security.signature: RSA-2048}
  lattice: {security.kem: Kyber512, security.signature: Dilithium2}
