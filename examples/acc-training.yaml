# Trains the models of studies/acc, on a seed, phases and sizes that its sweeps do not use:
#   closwork run examples/acc-training.yaml --out table && cp table/tuner.json studies/acc/table.json
#   closwork run examples/acc-training.yaml --set acc.learner=ddqn --out ddqn && cp ddqn/tuner.json studies/acc/ddqn.json
topology: star:hosts=17,delay=2us
recovery: gbn
traffic: phases:phases=300,phase=10ms,long=3,senders=6,size=400KB
seed: 1000
tuner: acc
tuner.train: on
acc.decay: 0.9998
