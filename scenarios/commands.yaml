# Commands to the sensors and requests from them, each with a response, under every protocol of a mesh.
version: 1
name: commands
duration: 20min
repetitions: 3

network:
  kind: mesh
  nodes: 16
  layout: {kind: grid, spacing: 50m}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {kem: ML-KEM-512, signature: ML-DSA-44, credentials: raw-key}
traffic:
  payload: 48B
  interval: 2min
  start_window: 5min
  commands: {interval: 2min, payload: 16B, response: 16B}
  requests: {interval: 5min, payload: 16B, response: 64B}

cases:
  none: {security.protocol: none}
  oscore: {security.protocol: edhoc}
  dtls: {security.protocol: dtls13}
  signed-ecdsa: {security.protocol: signed, security.signature: ECDSA-P256}
  signed-ml-dsa: {security.protocol: signed}
