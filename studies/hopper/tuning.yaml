# The search for the best scheme that hosts alone can run: the highest lower bound on the gain in mean
# slowdown wins. holdout.yaml checks it, on other workloads and seeds.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30
pfc: off
traffic: poisson:sizes=hadoop,load=0.65
seed: 101
lb: hopper
sweep:
  vary:
    scheme:
      hopper: {}
      ecmp: {lb: ecmp}
      flowbender: {lb: flowbender}
      flowbender-n3: {lb: flowbender, flowbender.rounds: 3}
      flowbender-rtt: {lb: flowbender, flowbender.signal: rtt, flowbender.th_cong: 1.5, flowbender.skip_old_path: on}
      plb: {lb: plb}
      chunks: {hopper.chunk: 1MB}
      x1: {hopper.adaptive_thresholds: on}
      x2: {hopper.more_probes: on}
      x3: {hopper.ecn_fusion: on}
      profiled: {hopper.ports: profiled}
      x5: {hopper.ports: profiled, hopper.map_repair: on}
      probes-8: {hopper.probes: 8}
      hold-0: {hopper.hold_gain: 0}
      hold-2: {hopper.hold_gain: 2}
      th-1.5: {hopper.th_probe: 1.25, hopper.th_cong: 1.5}
      th-1.25: {hopper.th_probe: 1.1, hopper.th_cong: 1.25}
      th-1.1: {hopper.th_probe: 1.05, hopper.th_cong: 1.1, hopper.delta: 0.9}
      th-1.25-fresh: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.ttl_probe: 1}
      th-1.25-fresh-4: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.ttl_probe: 1, hopper.probes: 4}
      th-1.25-delta: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.delta: 0.6}
      th-1.25-hold: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.hold_gain: 0.5}
      th-1.25-smooth: {hopper.th_probe: 1.1, hopper.th_cong: 1.25, hopper.alpha: 1/8}
      x1-x2: {hopper.adaptive_thresholds: on, hopper.more_probes: on}
      x1-fresh: {hopper.adaptive_thresholds: on, hopper.ttl_probe: 1}
      kmin-25KB: {ecn.kmin: 25KB}   # X3 can act earlier only if switches mark earlier
      kmin-25KB-x3: {ecn.kmin: 25KB, hopper.ecn_fusion: on}
  baseline: scheme=hopper
  sizes:
    quick: {seeds: 4, traffic.duration: 2ms}
    full: {seeds: 20, traffic.duration: 20ms}
