# Key agreements over good and poor links, all under the same ECDSA certificates.
duration: 1min
network: {kind: wired, nodes: 6, link: {bandwidth: 100Mbps, delay: 25ms}}
devices: {node: desktop, root: desktop}
security: {protocol: tls13, signature: ECDSA-P256, tls: {messages_per_connection: 1}}
traffic: {interval: 3s, start_window: 3s}
engine: {crypto: modelled}
cases:
  clean: {}
  lossy: {network.link.loss: 0.03}
  narrow: {network.link.bandwidth: 1Mbps}
  distant: {network.link.delay: 200ms}
sweep:
  security.kem: [X25519, X25519+ML-KEM-768, Kyber512, HQC-128]
