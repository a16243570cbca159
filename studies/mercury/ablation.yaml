# What each of Mercury's parts is worth, on the ring step of ring.yaml. In the fabric `very-slow`,
# one uplink in eight has a quarter of the rate.
topology: leaf-spine:leaves=8,hosts=8
traffic: send-receive:placement=spread,size=2MB
cc: mercury
nccl.channels: 1
nccl.chunk: 64MiB   # with these two, each share is one flow
nccl.buffer: 64MiB
sweep:
  vary:
    fabric:
      half: {topology.oversubscription: 2}
      very-slow: {topology.spine_rates: 25G/100G/100G/100G/100G/100G/100G/100G}
    scheme:
      mercury: {mercury.paths: 64}
      no-ecn: {mercury.ecn_weight: 0}
      no-delay: {mercury.delay_weight: 0}
      no-lateness: {mercury.late_weight: 0}
      no-signal: {mercury.ecn_weight: 0, mercury.delay_weight: 0, mercury.late_weight: 0}
      restless: {mercury.margin: 0.25, mercury.half_life: 4}
      arriving: {reorder.drop: arriving}
      32KB: {reorder.buffer: 32KB}
      32KB-arriving: {reorder.buffer: 32KB, reorder.drop: arriving}
      128KB: {reorder.buffer: 128KB}
      128KB-arriving: {reorder.buffer: 128KB, reorder.drop: arriving}
      1MB: {reorder.buffer: 1MB}
  baseline: scheme=mercury
  sizes:
    quick: {seeds: 5}
    full: {seeds: 10, traffic.size: 16MB}
