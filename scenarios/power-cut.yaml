# How long 24 sensors take to report again when they and their border router reboot together.
version: 1
name: power-cut
duration: 20min
repetitions: 3

network:
  kind: mesh
  nodes: 25
  layout: {kind: grid, spacing: 60m}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {protocol: edhoc, kem: ML-KEM-512, signature: ML-DSA-44}
traffic: {payload: 64B, interval: 1min, confirmable: true}
faults:
  power_cut: {nodes: all, time: 10min, outage: 30s}

cases:
  none: {security.protocol: none}
  edhoc-classical: {security.kem: ECDH-P256, security.signature: ECDSA-P256}
  edhoc-psk: {security.authentication: psk}
  edhoc: {}
  dtls13: {security.protocol: dtls13}
  signed: {security.protocol: signed, security.credentials: by-reference}
