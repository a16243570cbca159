# H8: 1 MB chunks are a good compromise, and under 100 KB performance drops.
# The software's cost per chunk is not published, so we try none and 100 us.
# 2 leaves of 4 hosts at 25 Gb/s; four spines at 10 Gb/s and two at 1 Gb/s. Each round is four 50 MB
# flows and a barrier. The packet size is our choice.
topology: leaf-spine:leaves=2,hosts=4,rate=25G,spine_rates=10G/10G/10G/10G/1G/1G
traffic: rounds:size=50MB,reuse=off
packet.payload: 4KiB
irn.ooo_limit: 30
hopper: {chunk: 1MB, ports: profiled}
flowbender: {chunk: 1MB, ports: profiled, signal: rtt}
lb: hopper
sweep:
  vary:
    hopper.chunk_overhead: [0, 100us]
    hopper.chunk: [1MB, 30KB, 100KB, 10MB]
  baseline: hopper.chunk=1MB
  sizes:
    quick: {seeds: 5, traffic.rounds: 4}
    full: {seeds: 20, traffic.rounds: 51}
