# Three load balancers on the same traffic. `make run` runs this file, as does
#   closwork run examples/compare.yaml
# Options override it: try --seed 2, or --set pfc=off.

# 8 leaf switches with 16 hosts each, and 8 spines. Links carry 100 Gb/s and take 1 us, so the
# hosts can send twice what the uplinks carry.
topology: leaf-spine:leaves=8,spines=8,hosts=16,rate=100G,delay=1us

# Flows between random hosts, with the sizes of Meta's Hadoop clusters, at half the capacity of the
# uplinks. Fabric, sizes and load are those of the Hopper paper; a study would run for 100ms.
traffic: poisson:sizes=hadoop,load=0.5,duration=5ms

# ecmp leaves each flow on the path that it hashes to. flowbender moves a congested flow to a random
# path. hopper probes other paths first, and times the move to avoid reordering.
lb: [ecmp, flowbender, hopper]

cc: dcqcn      # congestion control
recovery: irn  # selective repeat, which puts up with some reordering
seed: 1

# Any key of `closwork describe settings` may follow, for instance:
# hopper:
#   delta: 0.7
