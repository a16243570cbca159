# R3: RHCC works with different congestion controls. The set-up is that of r1-r2.yaml at 3x.
topology: star:hosts=5,delay=2us
traffic: phases:phases=1,long=4,load=1
recovery: gbn   # as in commodity NICs: no window keeps the queues short
host: on
host.cpu: 3x
sweep:
  vary:
    cc: [dcqcn, swift, hpcc, timely, dctcp]
    hcc: [none, hostcc, rhcc]
  baseline: hcc=none
  sizes:
    quick: {seeds: 5, traffic.phase: 10ms}
    full: {seeds: 20, traffic.phase: 100ms}
