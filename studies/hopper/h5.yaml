# H5: on storage traffic at 50% load the plots span 1.2 to 3 (mean slowdown) and 3 to 17 (p99).
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
pfc: off
traffic: poisson:sizes=storage,load=0.5
sweep:
  vary:
    scheme:
      conweave: {lb: conweave, irn.ooo_limit: 0}
      ecmp: {lb: ecmp}
      flowbender: {lb: flowbender}
      hopper: {lb: hopper}
      conga: {lb: conga, irn.ooo_limit: 0}
  baseline: scheme=flowbender
  sizes:
    quick: {seeds: 5, traffic.duration: 2ms}
    full: {seeds: 20, traffic.duration: 100ms}
