# H6: on the testbed, with 1 MB chunks, mean slowdown is 45% and p99 77.2% lower than under
# FlowBender. H7: the time of all rounds (simulated_ns) about halves.
# E3 sets means of five of these runs against H6.
# 2 leaves of 4 hosts at 25 Gb/s; four spines at 10 Gb/s and two at 1 Gb/s. Each round is four 50 MB
# flows and a barrier. The packet size is our choice.
topology: leaf-spine:leaves=2,hosts=4,rate=25G,spine_rates=10G/10G/10G/10G/1G/1G
traffic: rounds:size=50MB,reuse=off
packet.payload: 4KiB
irn.ooo_limit: 30
hopper: {chunk: 1MB, ports: profiled}
flowbender: {chunk: 1MB, ports: profiled, signal: rtt}
sweep:
  vary:
    lb: [flowbender, hopper, ecmp]
  baseline: lb=flowbender
  sizes:
    quick: {seeds: 20, traffic.rounds: 10}
    full: {seeds: 100, traffic.rounds: 51}
