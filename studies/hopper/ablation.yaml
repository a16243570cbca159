# What limits the gain on ML traffic? Each row lifts one suspected limit, with DCQCN and without.
# Spraying (rps) shows how much any load balancer could gain.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
pfc: off
traffic: poisson:sizes=ml,load=0.8
lb: hopper
sweep:
  vary:
    cc: [dcqcn, none]
    scheme:
      hopper: {}
      flowbender: {lb: flowbender}
      ecmp: {lb: ecmp}
      rps: {lb: rps}
      distinct-probes: {hopper.ports: profiled}
      every-path: {hopper.ports: profiled, hopper.probes: 7}
      low-thresholds: {hopper.th_probe: 1.25, hopper.th_cong: 1.5}
      no-hold: {hopper.hold_gain: 0}
  baseline: scheme=hopper
  sizes:
    quick: {seeds: 5, traffic.duration: 4ms}
    full: {seeds: 20, traffic.duration: 20ms}
