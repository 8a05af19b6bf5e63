# What brings a post-quantum signature's awareness back, at 40 cars a kilometre?
version: 1
name: safety-remedies
duration: 10s
network:
  kind: v2x
  density: 40/km
  layout: {kind: highway, length: 3km}
  radio: {fading: nakagami}
  congestion_control: j2945
traffic: {payload: 200B, interval: 100ms}
cases:
  as-is: {}
  adaptive-dcc: {network.congestion_control: etsi-dcc}
  reactive-dcc: {network.congestion_control: etsi-dcc-reactive}
  cam: {traffic.beacons: cam}
  faster: {network.radio.rate: 12Mbps}
  fewer-certificates: {security.certificates.interval: 950ms}
  repair: {network.radio.repair_fragments: 30%}
  small-frames: {network.radio.largest_frame: 1500B}
sweep:
  security.signature: [Falcon-512, ML-DSA-44]
budget:
  awareness_ratio: {min: 90%}
