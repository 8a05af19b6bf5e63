# Ten-frame datagrams over one and two lossy hops, far enough apart in time not to meet.
duration: 2h
network: {kind: mesh, nodes: 3, layout: {kind: line, spacing: 70m}, limits: {frame_retries: 3}}
devices: {node: ideal, root: ideal}
security: {protocol: none, block_size: 1024B}
traffic: {payload: 1000B, interval: 15s, start_window: 15s}
sweep:
  faults.loss: [0.1, 0.2, 0.3, 0.4]
