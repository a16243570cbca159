# O1: FCT up to 50% lower than under ECMP. O2: up to 14% lower than under PLB (see also o2.yaml).
# O3: comparable to adaptive routing (--baseline lb=adaptive). O4: light (figures.py).
# Only the abstract was available, so the whole set-up is ours.
topology: leaf-spine:leaves=8,spines=8,hosts=8
packet.payload: 4096B
nccl.channels: 1    # one queue pair from each host, at the line rate
alone: off
jobs:               # each host sends 25 MB in an iteration, to a host on another leaf
  - all-reduce:name=a,compute=4ms,start_spread=4ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=b,compute=6ms,start_spread=6ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=c,compute=8ms,start_spread=8ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=d,compute=10ms,start_spread=10ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
sweep:
  vary:
    topology.spines: [8, 4]
    lb: [ecmp, plb, adaptive, mors]
  baseline: lb=ecmp
  sizes:
    quick: {seeds: 4, jobs.iterations: 15}
    full: {seeds: 10, jobs.iterations: 30}
