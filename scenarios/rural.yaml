# Three cars on a country road; the first crashes and warns the others. Needs SUMO.
# After the rural study of Gonçalves and Leithardt (arXiv:2610.38632). docs/vehicles.md lists what is assumed.
version: 1
name: rural
duration: 60s
repetitions: 5
network:
  kind: v2x
  nodes: 3
  layout: {kind: sumo, roads: straight, length: 2km, lanes: 2, speed: 25m/s, headway: 4s}
devices: {node: raspberry-pi-4}
security:
  kem: ML-KEM-512
  signature: ML-DSA-44
  kem_broadcast: {announcers: all, interval: 5s, answer_delay: 1s, retries: 0}
traffic:
  payload: 0B  # no beacons
  alert: {time: 20s, duration: 3s, payload: 200B}
cases:
  kem: {security.protocol: kem-broadcast}
  signature: {security.protocol: signed, traffic.alert.unsigned_first: true}
