# O2 against a PLB that acts. By default it never moves here, since DCQCN's marks stay far below its
# threshold. dctcp is the kind of control that PLB was made for; eager moves at any mark; step marks
# all packets above 50 KB of queue.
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
      dctcp: {cc: dctcp}
      eager: {plb.threshold: 0.01, plb.rounds: 1, plb.idle_rounds: 1}
      step: {cc: none, ecn.kmin: 50KB, ecn.kmax: 50KB}
    lb: [plb, mors]
  baseline: lb=plb
  sizes:
    quick: {seeds: 3, jobs.iterations: 15}
    full: {seeds: 10, jobs.iterations: 30}
