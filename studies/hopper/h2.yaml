# H2: on Hadoop traffic, mean slowdown up to 7.8% and p99 up to 19.6% lower than under FlowBender.
# At 80% load the full size drops packets without PFC.
# E5 reads the size bins of this sweep and of h1.yaml.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
traffic: poisson:sizes=hadoop
sweep:
  vary:
    pfc: [off, on]
    traffic.load: [0.5, 0.8]
    lb: [flowbender, hopper]
  baseline: lb=flowbender
  sizes:
    quick: {seeds: 5, traffic.duration: 2ms}
    full: {seeds: 3, traffic.duration: 100ms}
