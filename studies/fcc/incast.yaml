# F2: the same in an incast. The seed draws the senders and their paths.
topology: leaf-spine:leaves=8,spines=8,hosts=16
traffic: incast
recovery: gbn       # IRN's cap of one BDP would give DCQCN and TIMELY a window
packet.telemetry: 8B   # HPCC's own records
sweep:
  vary:
    traffic.senders: [16, 64]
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
    quick: {seeds: 5, traffic.size: 2MB}
    full: {seeds: 10, traffic.size: 20MB}
