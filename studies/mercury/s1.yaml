# S1: STrack is up to 6 times faster than RoCEv2 on synthetic traffic, and 27.4% on collectives.
# RoCEv2 is DCQCN over ECMP with go-back-N. The fabric and the workloads are ours, and far smaller
# than the paper's. Compare fct_max_ns for the first two, and jobs.iteration_ns for the others.
topology: leaf-spine:leaves=8,hosts=8,oversubscription=1
nccl.channels: 1
sweep:
  vary:
    traffic:
      - permutation:size=2MB
      - incast:senders=32,size=1MB
      - all-reduce:algo=ring,placement=spread,size=2MB
      - all-to-all:placement=spread,size=2MB
    scheme:
      roce: {cc: dcqcn, recovery: gbn}
      strack: {cc: strack}
  baseline: scheme=roce
  sizes:
    quick: {seeds: 5}
    full: {seeds: 10, topology.hosts: 16, traffic.size: 16MB}
