# O1 under other conditions: no congestion control, irregular iterations, and a failed uplink.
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
    variant:
      no-cc: {cc: none}
      jitter: {jobs.jitter: 0.2}
      failed-link: {faults: "link-down:link=64-72,at=40ms"}
    lb: [ecmp, mors]
  baseline: lb=ecmp
  sizes:
    quick: {seeds: 3, jobs.iterations: 15}
    full: {seeds: 10, jobs.iterations: 30}
