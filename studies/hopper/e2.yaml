# E2: does H1 hold at half the base RTT, at 400 Gb/s and on three tiers? "frozen" keeps the thresholds
# at 12, 20 and 32 us whatever the fabric. At 400 Gb/s packets are four times as large.
recovery: irn
irn.ooo_limit: 30
pfc: off
traffic: poisson:sizes=ml,load=0.5
sweep:
  vary:
    fabric:
      half-rtt: {topology: "leaf-spine:leaves=8,spines=8,hosts=16,delay=500ns"}
      400G: {topology: "leaf-spine:leaves=8,spines=8,hosts=16,rate=400G", packet.payload: 4KB}
      three-tiers: {topology: "fat-tree:k=8"}
    scheme:
      flowbender: {lb: flowbender}
      hopper: {lb: hopper}
      frozen: {lb: hopper, hopper.base_rtt: 8us}
  baseline: scheme=flowbender
  sizes:
    quick: {seeds: 5, traffic.duration: 3ms}
    full: {seeds: 20, traffic.duration: 50ms}
