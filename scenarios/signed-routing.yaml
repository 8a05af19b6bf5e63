# What signing RPL's DIOs and DAOs does to joining, to repair after two nodes die, and to control traffic.
version: 1
name: signed-routing
duration: 10min
repetitions: 3

network:
  kind: mesh
  nodes: 16
  layout: {kind: grid, spacing: 70m}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {protocol: none, routing: signed, credentials: by-reference}
traffic: {payload: 64B, interval: 15s}
faults:
  kill: [{node: 9, time: 5min}, {node: 10, time: 5min}]

cases:
  unsigned: {security.routing: unsigned}
  ecdsa: {security.signature: ECDSA-P256}
  falcon: {security.signature: Falcon-512}
  ml-dsa: {security.signature: ML-DSA-44}
  ml-dsa-with-certificates: {security.signature: ML-DSA-44, security.credentials: by-value}
