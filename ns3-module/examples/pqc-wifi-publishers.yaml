# What does post-quantum TLS cost a battery sensor that connects for every reading? Build the program beside this file.
version: 1
name: wifi-publishers
program:
  command: ./pqc-wifi-publishers
  roots: [0, 1]                  # the broker and the access point
devices: {node: esp32-c6, root: desktop}
repetitions: 3
cases:
  plain: {security.protocol: none}
  classical: {security.kem: ECDH-P256, security.signature: ECDSA-P256}
  ml-dsa: {security.kem: ML-KEM-768, security.signature: ML-DSA-65}
  resumed: {security.kem: ML-KEM-768, security.signature: ML-DSA-65, security.tls.resumption: true}
sweep: {program.arguments.sensors: [5, 20]}
