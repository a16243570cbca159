# Two training jobs and a late all-reduce share 128 GPUs on a fabric that is oversubscribed 2:1.
topology: rail:servers=16,leaf_servers=4,oversubscription=2
packet.payload: 4096B
jobs:
  - kind: training
    name: gpt
    model: gpt3
    tp: 8
    pp: 2
    dp: 4
    micro_batches: 4
    scale: 0.0002
    iterations: 3
    placement: spread
  - kind: training
    name: moe
    model: moe
    tp: 2
    pp: 2
    dp: 8
    micro_batches: 4
    scale: 0.002
    iterations: 3
    placement: spread
    stragglers: [5]
  - all-reduce:name=backup,size=8MiB,start=200us,iterations=3
