# R1: up to twice the throughput. R2: latency up to 1.4 times lower. Each loop is also run alone.
# The abstract gives no set-up, so all of this is ours, the host model included.
# Throughput is hosts.drained_gbps, and latency the completion time of the 4 KB messages (d1).
topology: star:hosts=5,delay=2us
traffic: phases:phases=1,long=4,load=1
recovery: gbn   # as in commodity NICs: no window keeps the queues short
host: on
sweep:
  vary:
    cpu:
      0x: {}
      1x: {host.cpu: 1x}
      2x: {host.cpu: 2x}
      3x: {host.cpu: 3x}
      3x-on-off: {host.cpu: 3x 0@500us, host.cpu_period: 1ms}
    control:
      none: {}
      hostcc: {hcc: hostcc}
      rhcc: {hcc: rhcc}
      throttle-only: {hcc: rhcc, rhcc.pace: off}
      pace-only: {hcc: rhcc, rhcc.throttle: off}
  baseline: control=none
  sizes:
    quick: {seeds: 5, traffic.phase: 10ms}
    full: {seeds: 20, traffic.phase: 100ms}
