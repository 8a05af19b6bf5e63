# Handshakes and readings over one, two and three hops, for tshark to reassemble.
duration: 5min
network: {kind: mesh, nodes: 4, layout: {kind: line, spacing: 70m}}
devices: {node: ideal, root: ideal}
security: {protocol: edhoc, kem: ML-KEM-768, signature: ML-DSA-44, block_size: 1024B}
traffic: {payload: 200B, interval: 30s, start_window: 1min}
