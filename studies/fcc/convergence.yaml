# F1: FCC converges sooner and shares more evenly than DCQCN, TIMELY and HPCC. The abstract gives no figures.
# A flow joins one bottleneck every 5 ms. At their fair shares they would then leave every 5 ms.
# The seed changes only which packets are marked, so schemes without ECN repeat exactly.
topology: leaf-spine:leaves=2,spines=1,hosts=4
flows: joins.csv
recovery: gbn       # IRN's cap of one BDP would give DCQCN and TIMELY a window
packet.telemetry: 8B   # HPCC's own records
switch.buffer: 9MiB   # in less, PFC would hold the queue below where TIMELY acts
sweep:
  vary:
    fairness.tolerance: [0.1, 0.2]
    scheme:
      dcqcn: {cc: dcqcn}
      # FCC's marking, and the 55 us timer of the DCQCN paper
      dcqcn-tuned: {cc: dcqcn, ecn.kmin: 26KB, ecn.pmax: 1, dcqcn.increase_period: 55us}
      timely: {cc: timely}
      timely-tuned: {cc: timely, timely.t_low: 12us}   # it acts on short queues too
      hpcc: {cc: hpcc}
      hpcc-tuned: {cc: hpcc, hpcc.ai: 300M}   # its 5% of headroom over 16 flows, not 125
      fcc: {cc: fcc}
      no-gradient: {cc: fcc, fcc.gain: 0}
      no-sigmoid: {cc: fcc, fcc.s_min: 1G, fcc.s_max: 1G}
      no-marks: {cc: fcc, ecn.kmin: 1GB}
      no-window: {cc: fcc, fcc.window: 0}
      dctcp: {cc: dctcp}
      swift: {cc: swift}
      bolt: {cc: bolt}
  baseline: scheme=fcc
  sizes:
    quick: {seeds: 5}
    full: {seeds: 50}
