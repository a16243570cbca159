#!/bin/sh
# Builds a lab, gives it a fault, runs an agent on every host, and locates the fault. Needs root.
# The arguments are those of `closwork lab fault`, such as "link-loss:link=16-20,loss=3%"; none is no fault.
set -eu
work=$(mktemp -d)
trap 'closwork lab down "$work/lab" >/dev/null; rm -r "$work"' EXIT
trap 'exit 130' INT TERM
cd "$work"

closwork lab up lab --topology leaf-spine:leaves=4,spines=4,hosts=4 >/dev/null
closwork probe plan --scenario lab/scenario.yaml --set dport=4792 --set dscp=26 --out plan >/dev/null
[ $# = 0 ] || closwork lab fault lab "$@"
for host in $(seq 0 15); do
    closwork lab exec lab "$host" -- closwork probe agent plan --results "results-$host.csv" \
        --set interval=2ms --set window=2s --set windows=1 --set grace=1500ms 2>"log-$host" &
done
wait
grep -hv 'this host sends' log-* >&2 || true
# The lab's switches are software, whose delays vary more than a real one's.
closwork probe locate plan results-*.csv --set delay_threshold=1ms
