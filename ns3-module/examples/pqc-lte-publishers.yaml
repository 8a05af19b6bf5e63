# How long until a sensor's first reading gets through LTE? Build the program beside this file.
version: 1
name: lte-publishers
program:
  command: ./pqc-lte-publishers
  roots: [0]                     # the broker
devices: {node: cortex-m4, root: desktop}
repetitions: 3
cases:
  plain: {security.protocol: none}
  classical: {security.kem: ECDH-P256, security.signature: ECDSA-P256}
  ml-dsa: {security.kem: ML-KEM-768, security.signature: ML-DSA-65}
  mutual: {security.kem: ML-KEM-768, security.signature: ML-DSA-65, security.tls.client_certificates: true}
sweep: {program.arguments.sensors: [2, 8]}
