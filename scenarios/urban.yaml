# Sixty-five cars and a roadside unit in a town; one car crashes and the unit repeats its warning. Needs SUMO.
# After the urban study of Gonçalves and Leithardt (arXiv:2610.38632). docs/vehicles.md lists what is assumed.
# For the paper's own roads, in your copy of Veins:
#   --set 'network.layout={kind: sumo, config: VEINS/examples/veins/erlangen.sumo.cfg}'
version: 1
name: urban
duration: 200s
repetitions: 10
network:
  kind: v2x
  nodes: 65
  roadside_units: 1
  layout: {kind: sumo, roads: grid, blocks: 4, length: 200m, lanes: 2, speed: 14m/s, headway: 1s}
devices: {node: raspberry-pi-4, root: raspberry-pi-4}
security:
  kem: ML-KEM-512
  signature: ML-DSA-44
  kem_broadcast: {interval: 20s, retries: 0}
traffic:
  payload: 0B  # no beacons
  alert: {time: 73s, duration: 20s, payload: 200B}
cases:
  kem-random-delay: {security.protocol: kem-broadcast, security.kem_broadcast.answer_delay: 1s}
  kem-at-once: {security.protocol: kem-broadcast, security.kem_broadcast.answer_delay: 0s}
  signature: {security.protocol: signed, traffic.alert.unsigned_first: true}
