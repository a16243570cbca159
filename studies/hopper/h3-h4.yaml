# H3: at moderate load Hopper is close to ConWeave. H4: at 80% load ConWeave is better.
topology: leaf-spine:leaves=8,spines=8,hosts=16
switch.buffer: 9MiB
recovery: irn
irn.ooo_limit: 30   # the same receiver for every scheme that hosts run
pfc: off
traffic: poisson
sweep:
  vary:
    traffic.sizes: [hadoop, ml]
    traffic.load: [0.5, 0.8]
    scheme:
      conweave: {lb: conweave, irn.ooo_limit: 0}
      ecmp: {lb: ecmp}
      flowbender: {lb: flowbender}
      hopper: {lb: hopper}
      conga: {lb: conga, irn.ooo_limit: 0}
  baseline: scheme=conweave
  sizes:
    quick: {seeds: 5, traffic.duration: 3ms}
    full: {seeds: 10, traffic.duration: 50ms}
