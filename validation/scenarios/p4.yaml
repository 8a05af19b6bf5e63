# One handshake over one quiet hop, with and without the ESP32-P4's costs.
duration: 7min
repetitions: 5
network: {kind: mesh, nodes: 2, layout: {kind: line, spacing: 20m}}
devices: {root: ideal}
security: {protocol: edhoc, kem: ML-KEM-512, signature: ML-DSA-44}
traffic: {interval: 1h, start_window: 5min}
cases:
  p4: {devices.node: esp32-p4}
  ideal: {devices.node: ideal}
