# E4: what does a stale map from ports to paths cost? Early in the run, every switch changes its
# hash seed, or a fast spine dies and routing takes a second to notice.
# 2 leaves of 4 hosts at 25 Gb/s; four spines at 10 Gb/s and two at 1 Gb/s. Each round is four 50 MB
# flows and a barrier. The packet size is our choice.
topology: leaf-spine:leaves=2,hosts=4,rate=25G,spine_rates=10G/10G/10G/10G/1G/1G
traffic: rounds:size=50MB,reuse=off
packet.payload: 4KiB
irn.ooo_limit: 30
hopper: {chunk: 1MB, ports: profiled}
flowbender: {chunk: 1MB, ports: profiled, signal: rtt}
lb: hopper
convergence: 1s
sweep:
  vary:
    fault:
      none: {faults: ""}
      rehash: {faults: "rehash:at=10ms"}
      dead-spine: {faults: "switch-down:switch=10,at=10ms"}
    map:
      profiled: {hopper.ports: profiled}
      random: {hopper.ports: random}
      repaired: {hopper.map_repair: on}
  baseline: map=profiled
  sizes:
    quick: {seeds: 8, traffic.rounds: 4}
    full: {seeds: 20, traffic.rounds: 51}
