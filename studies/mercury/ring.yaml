# M1, M2, M3 and M5, on the slowest flow of one step of a ring all-reduce whose neighbours are on
# different leaves. figures.py prints the gains. Only the abstracts were available, so the whole
# set-up is ours. In the fabric `slow`, one uplink in eight has half the rate.
topology: leaf-spine:leaves=8,hosts=8
traffic: send-receive:placement=spread
nccl.channels: 1
nccl.chunk: 64MiB   # with these two, each share is one flow
nccl.buffer: 64MiB
sweep:
  vary:
    fabric:
      even: {topology.oversubscription: 1}
      half: {topology.oversubscription: 2}
      slow: {topology.spine_rates: 50G/100G/100G/100G/100G/100G/100G/100G}
    traffic.size: [64KB, 512KB, 4MB]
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
      vary:
        traffic.size: [64KB, 256KB, 1MB, 4MB, 16MB]
        fabric:
          even: {topology.oversubscription: 1}
          half: {topology.oversubscription: 2}
          slow: {topology.spine_rates: 50G/100G/100G/100G/100G/100G/100G/100G/50G/100G/100G/100G/100G/100G/100G/100G}
