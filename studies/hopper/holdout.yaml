# The winner of tuning.yaml (x1) and the best with fixed thresholds, on workloads that played no part
# in choosing them.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30
pfc: off
seed: 201
lb: hopper
sweep:
  vary:
    scheme:
      hopper: {}
      flowbender: {lb: flowbender}
      x1: {hopper.adaptive_thresholds: on}
      th-1.25-hold: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.hold_gain: 0.5}
    workload:
      ml-50: {traffic: "poisson:sizes=ml,load=0.5,duration=15ms"}
      ml-80: {traffic: "poisson:sizes=ml,load=0.8,duration=3ms"}
      storage-80: {traffic: "poisson:sizes=storage,load=0.8,duration=1ms"}
      permutation: {topology: "fat-tree:k=8", traffic: "permutation:size=2MB"}
      rounds: {traffic: "rounds:size=2MB,rounds=4"}
      testbed:
        topology: leaf-spine:leaves=2,hosts=4,rate=25G,spine_rates=10G/10G/10G/10G/1G/1G
        traffic: rounds:size=50MB,rounds=4,reuse=off
        packet.payload: 4KiB
        hopper: {chunk: 1MB, ports: profiled}
        flowbender: {chunk: 1MB, ports: profiled, signal: rtt}
  baseline: scheme=hopper
  sizes:
    quick: {seeds: 6}
    full: {seeds: 40}
