# Does a congested host hurt flows to other hosts? Only host 0 is loaded. It gets four long flows, and
# the victim (d1, the smallest flow) shares their 400G uplink on its way to host 1. This question is ours.
topology: leaf-spine:leaves=2,spines=1,hosts=5,delay=2us,uplink_rate=400G
flows: victim.csv
recovery: gbn   # as in commodity NICs: no window keeps the queues short
host: on
host.nodes: 0
host.cpu: 3x
sweep:
  vary:
    cc: [dcqcn, none]
    hcc: [none, hostcc, rhcc]
  baseline: hcc=none
  sizes:
    quick: {seeds: 5}
    full: {seeds: 100}
