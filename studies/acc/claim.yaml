# ACC: low completion times for small and large flows alike, up to 30% lower than with well-tuned fixed
# thresholds. The paper measured production storage; this traffic is ours.
# The models are from examples/acc-training.yaml.
topology: star:hosts=17,delay=2us
recovery: gbn   # as in commodity NICs
# Flows under one BDP end before any mark reaches their sender, so those of the incast are larger.
traffic: phases:phase=20ms,senders=8,size=500KB
sweep:
  vary:
    thresholds:
      fixed-100KB: {ecn.kmin: 100KB, ecn.kmax: 400KB, ecn.pmax: 0.2}
      fixed-5KB: {ecn.kmin: 5KB, ecn.kmax: 200KB, ecn.pmax: 0.01}
      table: {tuner: acc, tuner.model: table.json}
      ddqn: {tuner: acc, acc.learner: ddqn, tuner.model: ddqn.json}
      ddqn-frozen: {tuner: acc, acc.learner: ddqn, tuner.model: ddqn.json, acc.learn: off}
      untrained: {tuner: acc}
  baseline: thresholds=fixed-100KB
  sizes:
    quick: {seeds: 5, traffic.phases: 4}
    full: {seeds: 20, traffic.phases: 20}
