# E6: was the baseline weakened? FlowBender by RTT and by ECN, moving after 1, 3 or 5 rounds, and PLB.
# "early" lowers th_cong to 1.25, so that two flows on one fast path count as congestion.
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
    scheme:
      hopper: {lb: hopper}
      hopper-early: {lb: hopper, hopper.th_probe: 1.1, hopper.th_cong: 1.25}
      plb: {lb: plb}
      rtt-1: {lb: flowbender, flowbender.signal: rtt, flowbender.rounds: 1}
      rtt-3: {lb: flowbender, flowbender.signal: rtt, flowbender.rounds: 3}
      rtt-5: {lb: flowbender, flowbender.signal: rtt, flowbender.rounds: 5}
      rtt-1-early: {lb: flowbender, flowbender.th_cong: 1.25}
      ecn-1: {lb: flowbender, flowbender.signal: ecn, flowbender.rounds: 1}
      ecn-3: {lb: flowbender, flowbender.signal: ecn, flowbender.rounds: 3}
      ecn-5: {lb: flowbender, flowbender.signal: ecn, flowbender.rounds: 5}
      ecn-1-unchunked: {lb: flowbender, flowbender.signal: ecn, flowbender.chunk: 0}
  baseline: scheme=hopper
  sizes:
    quick: {seeds: 8, traffic.rounds: 4}
    full: {seeds: 20, traffic.rounds: 51}
