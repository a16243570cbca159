# Each of ACC's 20 actions, held constant on the traffic of claim.yaml. Does learning beat the best?
topology: star:hosts=17,delay=2us
recovery: gbn   # as in commodity NICs
# Flows under one BDP end before any mark reaches their sender, so those of the incast are larger.
traffic: phases:phase=20ms,senders=8,size=500KB
sweep:
  vary:
    thresholds:
      fixed-100KB: {ecn.kmin: 100KB, ecn.kmax: 400KB, ecn.pmax: 0.2}
      20KB-0.01: {ecn.kmin: 20KB, ecn.kmax: 80KB, ecn.pmax: 0.01}
      20KB-0.05: {ecn.kmin: 20KB, ecn.kmax: 80KB, ecn.pmax: 0.05}
      20KB-0.2: {ecn.kmin: 20KB, ecn.kmax: 80KB, ecn.pmax: 0.2}
      20KB-1: {ecn.kmin: 20KB, ecn.kmax: 80KB, ecn.pmax: 1}
      40KB-0.01: {ecn.kmin: 40KB, ecn.kmax: 160KB, ecn.pmax: 0.01}
      40KB-0.05: {ecn.kmin: 40KB, ecn.kmax: 160KB, ecn.pmax: 0.05}
      40KB-0.2: {ecn.kmin: 40KB, ecn.kmax: 160KB, ecn.pmax: 0.2}
      40KB-1: {ecn.kmin: 40KB, ecn.kmax: 160KB, ecn.pmax: 1}
      80KB-0.01: {ecn.kmin: 80KB, ecn.kmax: 320KB, ecn.pmax: 0.01}
      80KB-0.05: {ecn.kmin: 80KB, ecn.kmax: 320KB, ecn.pmax: 0.05}
      80KB-0.2: {ecn.kmin: 80KB, ecn.kmax: 320KB, ecn.pmax: 0.2}
      80KB-1: {ecn.kmin: 80KB, ecn.kmax: 320KB, ecn.pmax: 1}
      160KB-0.01: {ecn.kmin: 160KB, ecn.kmax: 640KB, ecn.pmax: 0.01}
      160KB-0.05: {ecn.kmin: 160KB, ecn.kmax: 640KB, ecn.pmax: 0.05}
      160KB-0.2: {ecn.kmin: 160KB, ecn.kmax: 640KB, ecn.pmax: 0.2}
      160KB-1: {ecn.kmin: 160KB, ecn.kmax: 640KB, ecn.pmax: 1}
      320KB-0.01: {ecn.kmin: 320KB, ecn.kmax: 1280KB, ecn.pmax: 0.01}
      320KB-0.05: {ecn.kmin: 320KB, ecn.kmax: 1280KB, ecn.pmax: 0.05}
      320KB-0.2: {ecn.kmin: 320KB, ecn.kmax: 1280KB, ecn.pmax: 0.2}
      320KB-1: {ecn.kmin: 320KB, ecn.kmax: 1280KB, ecn.pmax: 1}
  baseline: thresholds=fixed-100KB
  sizes:
    quick: {seeds: 5, traffic.phases: 4}
    full: {seeds: 20, traffic.phases: 20}
