# The known ways to shrink a post-quantum TLS 1.3 handshake, with a new connection for every reading.
version: 1
name: tls-savings
duration: 2min
network:
  kind: wired
  nodes: 5
  link: {bandwidth: 10Mbps, delay: 25ms}
devices: {node: raspberry-pi-4, root: desktop}
security:
  protocol: tls13
  kem: X25519+ML-KEM-768
  signature: ML-DSA-65
  tls: {intermediates: 1, messages_per_connection: 1}
traffic: {payload: 1000B, interval: 5s, start_window: 5s}
cases:
  classical: {security.kem: X25519, security.signature: ECDSA-P256}
  full: {}
  larger-window: {network.link.initial_window: 20}
  compressed: {security.tls.compression: true}
  falcon-authorities: {security.tls.authorities: [Falcon-1024, Falcon-1024]}
  no-intermediates: {security.tls.send_intermediates: false}
  resumed: {security.tls.resumption: true}
  mutual: {security.tls.client_certificates: true}
