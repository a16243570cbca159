# E7: the unchecked assumptions, one at a time. See also the metrics out_of_order, retransmits and
# hopper.prediction_error.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
pfc: off
traffic: poisson:sizes=ml,load=0.8
lb: hopper
sweep:
  vary:
    scheme:
      hopper: {hopper.hold_gain: 1}
      hold_gain-0: {hopper.hold_gain: 0}
      hold_gain-0.5: {hopper.hold_gain: 0.5}
      ooo_limit-0: {irn.ooo_limit: 0}
      ooo_limit-8: {irn.ooo_limit: 8}
      ooo_limit-128: {irn.ooo_limit: 128}
      qp_setup-10us: {hopper.qp_setup: 10us}
      qp_setup-100us: {hopper.qp_setup: 100us}
      rtt_noise-1us: {hopper.rtt_noise: 1us}
      rtt_noise-2us: {hopper.rtt_noise: 2us}
  baseline: scheme=hopper
  sizes:
    quick: {seeds: 5, traffic.duration: 3ms}
    full: {seeds: 20, traffic.duration: 50ms}
