# H1: on ML traffic, mean slowdown up to 20% and p99 up to 14% lower than under FlowBender.
# The sizes are a stand-in: those of the paper are not public. The paper does not say if PFC was on.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
traffic: poisson:sizes=ml
sweep:
  vary:
    pfc: [off, on]
    traffic.load: [0.5, 0.8]
    lb: [flowbender, hopper]
  baseline: lb=flowbender
  sizes:
    quick: {seeds: 5, traffic.duration: 5ms}
    full: {seeds: 3, traffic.duration: 100ms}
