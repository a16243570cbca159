# E1: were the thresholds fitted? Each is varied alone. A value is robust if both its neighbours keep
# half the gain over FlowBender.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
pfc: off
traffic: poisson:sizes=ml
sweep:
  vary:
    traffic.load: [0.5, 0.8]
    scheme:
      flowbender: {lb: flowbender}
      hopper: {lb: hopper}
      th_probe-1.1: {lb: hopper, hopper.th_probe: 1.1}
      th_probe-1.25: {lb: hopper, hopper.th_probe: 1.25}
      th_probe-2: {lb: hopper, hopper.th_probe: 2}
      th_cong-1.5: {lb: hopper, hopper.th_cong: 1.5}
      th_cong-2: {lb: hopper, hopper.th_cong: 2}
      th_cong-3: {lb: hopper, hopper.th_cong: 3}
      th_cong-4: {lb: hopper, hopper.th_cong: 4}
      ttl_probe-1: {lb: hopper, hopper.ttl_probe: 1}
      ttl_probe-2: {lb: hopper, hopper.ttl_probe: 2}
      ttl_probe-8: {lb: hopper, hopper.ttl_probe: 8}
      ttl_probe-16: {lb: hopper, hopper.ttl_probe: 16}
      delta-0.5: {lb: hopper, hopper.delta: 0.5}
      delta-0.7: {lb: hopper, hopper.delta: 0.7}
      delta-0.9: {lb: hopper, hopper.delta: 0.9}
      delta-1: {lb: hopper, hopper.delta: 1}
      alpha-0.125: {lb: hopper, hopper.alpha: 0.125}
      alpha-0.5: {lb: hopper, hopper.alpha: 0.5}
  baseline: scheme=flowbender
  sizes:
    quick: {seeds: 4, traffic.duration: 3ms}
    full: {seeds: 20, traffic.duration: 20ms}
