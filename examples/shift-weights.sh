#!/bin/bash
# Runs FRR and a WCMP agent on each switch of a lab. It loads one spine, slows another and kills an
# agent, and times how a leaf's kernel follows. It needs root, FRR, and closwork on the PATH.
# Arguments go to the agents. The exit status is 1 if a step takes over $LIMIT seconds (5).
# The load and the fault last for $HOLD seconds (10) more, so that the return is from settled weights.
set -eu

work=$(mktemp -d)
lab=$work/lab
trap 'closwork lab down "$lab" >/dev/null; rm -rf "$work"' EXIT
trap 'exit 130' INT TERM

# on NODE PROGRAM...: in the background. $! is the process.
on() {
    closwork lab exec "$lab" "$1" -- "${@:2}" >>"$work/log" 2>&1 &
    disown
}

# Of leaf 4, to host 2, through the spines 6 to 9.
weights() {
    ip -n "$leaf" route show 10.0.0.3 | sed -n 's/.* dev \(p[0-9]*\) weight \([0-9]*\).*/\1=\2/p' |
        sort | xargs
}

# await WHAT CONDITION: on p2 to p5, the parts of the traffic in percent.
await() {
    local start=${EPOCHREALTIME/[.,]/} now seen total p2 p3 p4 p5
    while :; do
        p2=0 p3=0 p4=0 p5=0 seen=$(weights) now=${EPOCHREALTIME/[.,]/}
        eval "$seen"
        total=$((p2 + p3 + p4 + p5))
        ((total == 0)) || p2=$((100 * p2 / total)) p3=$((100 * p3 / total)) \
            p4=$((100 * p4 / total)) p5=$((100 * p5 / total))
        if (($2)) || ((now - start > ${LIMIT:-5} * 1000000)); then break; fi
        sleep 0.05
    done
    printf '%-28s %d.%d s   %s\n' "$1" $(((now - start) / 1000000)) \
        $(((now - start) / 100000 % 10)) "$seen"
    (($2)) || { tail "$work/log" && echo "The weights did not follow in time." && exit 1; } >&2
}
even='p2 >= 23 && p3 >= 23 && p4 >= 23 && p5 >= 23'

closwork lab up "$lab" --routing external \
    --topology leaf-spine:leaves=2,spines=4,hosts=2,rate=100M >/dev/null
closwork lab bgp "$lab" >/dev/null
leaf=$(awk -F, '$1 == 4 { print $3; exit }' "$lab/interfaces.csv")
for node in 9 8 7 6 5 4; do
    read -ra options <"$lab/frr/$node/wcmp.options"
    on $node closwork wcmp "${options[@]}" --duration 120s "$@"
done
agent=$!

# 20 Mb/s, or less on a busy machine, from host 0 to host 2. Each datagram is a flow.
# shellcheck disable=SC2016 # for the inner shell
on 0 timeout 120 bash -c 'exec 3<> <(:); while :; do printf %4000s >/dev/udp/10.0.0.3/9
    read -rt 0.0015 -u 3; done'
sleep 2
await "at rest" "$even"

# Spine 6 fills its link to the far leaf, which leaf 4 can know only through BGP.
load() {
    on 6 timeout 60 bash -c 'exec dd if=/dev/zero bs=8000 status=none >/dev/udp/10.0.0.4/9'
}
load
await "spine 6 is loaded" 'p2 <= 21 && p3 > 23'
sleep "${HOLD:-10}"
await "after the hold" 'p2 <= 21'
kill $!
await "the load has ended" "$even"

closwork lab fault "$lab" link-slow:link=7-5,rate=500K
await "spine 7 is slowed" 'p3 <= 21 && p2 > 23'
sleep "${HOLD:-10}"
await "after the hold" 'p3 <= 21'
closwork lab fault "$lab" link-up:link=7-5
await "the fault is cleared" "$even"

load
await "spine 6 is loaded again" 'p2 <= 21 && p3 > 23'
kill -KILL $agent
await "leaf 4's agent is killed" 'total == 4 && p2 == 25 && p3 == 25 && p4 == 25'
