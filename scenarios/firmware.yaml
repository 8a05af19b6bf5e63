# A signed firmware update to fifteen sensors, under four of the vendor's signatures.
version: 1
name: firmware
duration: 20min
repetitions: 3

network:
  kind: mesh
  nodes: 16
  layout: {kind: grid, spacing: 50m}
devices: {node: cortex-m4, root: raspberry-pi-4}
security: {protocol: edhoc, kem: ML-KEM-512, authentication: psk}
traffic: {payload: 48B, interval: 1min, start_window: 2min}
firmware: {time: 5min, image: 32kB}

cases:
  ecdsa: {firmware.signature: ECDSA-P256}
  ml-dsa: {firmware.signature: ML-DSA-44}
  lms: {firmware.signature: LMS-SHA256-M32-H10-W4}
  xmss: {firmware.signature: XMSS-SHA2_10_256}
