# M1, M2, M4 and M5, on the slowest flow of all-to-alls in groups of one host from each leaf. A flow
# is an eighth of jobs.size. figures.py prints the gains. The set-up is ours, as in ring.yaml.
topology: leaf-spine:leaves=8,hosts=8
jobs:
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
  - all-to-all:ranks=8,placement=spread
alone: off
nccl.channels: 8    # all peers at once
nccl.chunk: 64MiB   # with these two, each share is one flow
nccl.buffer: 64MiB
sweep:
  vary:
    fabric:
      even: {topology.oversubscription: 1}
      half: {topology.oversubscription: 2}
      slow: {topology.spine_rates: 50G/100G/100G/100G/100G/100G/100G/100G}
    jobs.size: [512KB, 4MB]
    scheme:
      mercury: {cc: mercury}
      dcqcn: {cc: dcqcn}
      timely: {cc: timely}
      hpcc: {cc: hpcc}
      swift: {cc: swift}
      bolt: {cc: bolt}
      strack: {cc: strack}
      mprdma: {cc: mprdma}
      mprdma-64: {cc: mprdma, mprdma.bitmap: 64}
      rps-gbn: {lb: rps, recovery: gbn}
      rps-buffer: {lb: rps, recovery: reorder, reorder.drop: arriving}
      rps-unlimited: {lb: rps, recovery: reorder, reorder.drop: arriving, reorder.buffer: 100GB,
                      reorder.gap_timeout: 4ms}
      rps-nscc: {lb: rps, cc: nscc, recovery: reorder, reorder.drop: arriving}
      least-nscc: {lb: rps, rps.pick: least-queue, cc: nscc, recovery: reorder,
                   reorder.drop: arriving}
      reps-nscc: {lb: reps, cc: nscc, recovery: sack}
  baseline: scheme=mercury
  sizes:
    quick: {seeds: 5}
    full:
      seeds: 10
      topology.hosts: 16
      jobs:
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
        - all-to-all:ranks=8,placement=spread
      vary:
        jobs.size: [512KB, 2MB, 8MB, 16MB]
        fabric:
          even: {topology.oversubscription: 1}
          half: {topology.oversubscription: 2}
          slow: {topology.spine_rates: 50G/100G/100G/100G/100G/100G/100G/100G/50G/100G/100G/100G/100G/100G/100G/100G}
