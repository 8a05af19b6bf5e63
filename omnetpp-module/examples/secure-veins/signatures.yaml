# Veins' own example with its buildings, under three signatures. Copy this file into that example's folder, start
# veins_launchd, and run `pqsim run signatures.yaml`.
version: 1
name: signatures
program: {ini: omnetpp.ini, config: WithBeaconing}
devices: {node: raspberry-pi-4}
repetitions: 3
cases:
  ecdsa: {security.signature: ECDSA-P256}
  falcon: {security.signature: Falcon-512}
  ml-dsa: {security.signature: ML-DSA-44}
