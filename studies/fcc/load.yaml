# F3: small flows finish sooner under FCC. The fabric and the traffic are our choice.
# figures.py pools the flows under 100 KB, from a sweep with --keep-flows.
topology: leaf-spine:leaves=8,spines=4,hosts=8
traffic: poisson:sizes=storage
recovery: gbn       # IRN's cap of one BDP would give DCQCN and TIMELY a window
packet.telemetry: 8B   # HPCC's own records
sweep:
  vary:
    traffic.load: [0.5, 0.8]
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
    quick: {seeds: 5, traffic.duration: 4ms}
    full: {seeds: 5, traffic.duration: 30ms}
