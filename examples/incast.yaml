# 16 hosts send 2 MB each to one, without congestion control: PFC alone keeps the switch from
# dropping. Compare with --cc dcqcn, and with --set pfc=off.
topology: star:hosts=17
traffic: incast:senders=16,size=2MB
cc: none
recovery: gbn
