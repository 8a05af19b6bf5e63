# Readings over one, two and three hops, far enough apart in time not to meet. The check sweeps their size.
duration: 10min
network: {kind: mesh, nodes: 4, layout: {kind: line, spacing: 70m}}
devices: {node: ideal, root: ideal}
security: {protocol: none, block_size: 1024B}
traffic: {interval: 1min, start_window: 1min}
