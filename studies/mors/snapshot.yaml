# What does each forecast gain? Job a is unmanaged, so that the links have a periodic background.
# snapshot takes a link's last slot for its future, and reactive forecasts no flow either.
topology: leaf-spine:leaves=8,spines=4,hosts=8
packet.payload: 4096B
nccl.channels: 1    # one queue pair from each host, at the line rate
alone: off
jobs:               # each host sends 25 MB in an iteration, to a host on another leaf
  - all-reduce:name=a,compute=4ms,start_spread=4ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=b,compute=6ms,start_spread=6ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=c,compute=8ms,start_spread=8ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
  - all-reduce:name=d,compute=10ms,start_spread=10ms,ranks=16,placement=spread,algo=ring,size=13.33MB,jitter=0.02
jobs.a.unmanaged: on
lb: mors
sweep:
  vary:
    scheme:
      snapshot: {mors.forecast: snapshot}
      reactive: {mors.forecast: snapshot, mors.predict: off}
      mors: {}
      oracle: {mors.oracle: on}
  baseline: scheme=snapshot
  sizes:
    quick: {seeds: 4, jobs.iterations: 15}
    full: {seeds: 10, jobs.iterations: 30}
