# Why does Hopper lose to FlowBender at 80% load in h1.yaml? The loss needs a backlog of long flows,
# which takes tens of milliseconds to build, so even the quick size needs minutes.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
pfc: off
traffic: poisson:sizes=ml,load=0.8
lb: hopper
sweep:
  vary:
    scheme:
      flowbender: {lb: flowbender}
      hopper: {}
      no-hold: {hopper.hold_gain: 0}
      every-path: {hopper.ports: profiled, hopper.probes: 7}
      x1: {hopper.adaptive_thresholds: on}
      flowbender-no-cc: {lb: flowbender, cc: none}
      hopper-no-cc: {cc: none}
  baseline: scheme=flowbender
  sizes:
    quick: {seeds: 2, traffic.duration: 40ms}
    full: {seeds: 5, traffic.duration: 100ms}
