"""The claims of hash-aware probing.

The paper's tree, fault counts and loss rates are not known to us. We assume 32-port switches with
20 hosts on each edge switch, 1,000 packets a probe, and 100 trials. The tables with packets are on
a small tree, half of which runs an all-to-all (bursts) and half a ring (standing queues).
"""
from typing import Any

from study import Lines, Part, Runner, code, header, row, set_options

TOPOLOGY = "fat-tree:k=32,oversubscription=1.25"
METHODS = ["planned", "followed_up", "voting", "fairer_voting"]
CASES = [
    ("1 hard", "hard=1"),
    ("2 hard", "hard=2"),
    ("5 hard", "hard=5"),
    ("10 hard", "hard=10"),
    ("10 hard, redundancy 1", "hard=10 redundancy=1 baselines=off"),
    ("3 gray", "gray=3"),
    ("3 gray, 0.01% background loss", "gray=3 background_loss=0.0001"),
    ("likewise, `loss_threshold` 1.5%", "gray=3 background_loss=0.0001 loss_threshold=0.015"),
    ("none, 0.01% background loss", "background_loss=0.0001"),
    ("3 slow", "slow=3"),
    ("4 hard, 3 gray, 3 slow", "hard=4 gray=3 slow=3 baselines=off"),
    ("10 hard, 5% wrong hashes", "hard=10 wrong_hashes=0.05 baselines=off"),
    ("3 gray, 5% wrong hashes", "gray=3 wrong_hashes=0.05 baselines=off"),
]

SMALL_TOPOLOGY = "fat-tree:k=6"
JOBS = ("jobs=all-to-all:size=8MB,ranks=27,iterations=1000,placement=random;"
        "all-reduce:size=256MB,ranks=27,iterations=1000,placement=random "
        "packet.payload=4KiB threads=1 window=2ms packets=400")
QUEUES = [
    ("own class, PFC", "dscp=0"),
    ("own class, no PFC", "dscp=0 pfc=off"),
    ("jobs' class, PFC", "dscp=26"),
    ("jobs' class, no PFC", "dscp=26 pfc=off"),
    ("jobs' class, PFC, `cc=none`", "dscp=26 cc=none"),
]


def simulate(runner: Runner, topology: str, settings: str) -> Any:
    return runner.call("probe", "simulate", "--topology", topology, *set_options(settings)).printed


def f1_cells(methods: Any) -> list[str]:
    return [f"{methods[name]['f1']:.3f} ({methods[name]['false_alarms']})"
            if name in methods else "" for name in METHODS]


def statistical(runner: Runner) -> Lines:
    plans = [simulate(runner, TOPOLOGY, f"trials=1 redundancy={n}") for n in (1, 2)]
    probes = [plan["methods"]["planned"]["probes"] for plan in plans]
    baseline = plans[0]["baseline"]
    missed = max(plan["links"] - plan["methods"]["planned"]["links_covered"] for plan in plans)
    yield (f"| P1 | … | all{f' but {missed}' if missed else ''}, with {probes[0]:,.0f} probes at "
           f"redundancy 1 and {probes[1]:,.0f} at")
    yield (f"| P2 | … | {baseline['probes'] / probes[0]:.0f} and "
           f"{baseline['probes'] / probes[1]:.0f} times fewer … = {baseline['within_racks']:,} + "
           f"{baseline['racks']:,} x {baseline['tuples_per_rack']:,}")
    yield from header("faults", *code(METHODS), "mismatches")
    for label, settings in CASES:
        methods = simulate(runner, TOPOLOGY, settings)["methods"]
        yield row(label, *f1_cells(methods), methods["planned"]["mismatches"])


def quiet(runner: Runner) -> Lines:
    """Trials with a false alarm, where nothing is broken."""
    yield from header("probes in", "load", "pauses", "drops", *code([*METHODS, "agent=basic"]))
    for label, settings in QUEUES:
        full = simulate(runner, SMALL_TOPOLOGY, f"{JOBS} {settings}")
        basic = simulate(runner, SMALL_TOPOLOGY, f"{JOBS} {settings} agent=basic baselines=off")
        traffic = full["traffic"]
        yield row(label, f"{traffic['load']:.0%}", f"{traffic['pfc_pauses']:,.0f}",
                  f"{traffic['buffer_drops']:,.0f}",
                  *(full["methods"][name]["false_alarms"] for name in METHODS),
                  basic["methods"]["planned"]["false_alarms"])


def faults(runner: Runner) -> Lines:
    yield from header("probes in", "load", *code(METHODS))
    for label, settings in QUEUES:
        if settings in ("dscp=0 pfc=off", "dscp=26 cc=none"):
            settings += " baselines=off"  # they take most of the time
        scores = simulate(runner, SMALL_TOPOLOGY, f"{JOBS} {settings} hard=1 gray=1 slow=1")
        yield row(label, f"{scores['traffic']['load']:.0%}", *f1_cells(scores["methods"]))


PARTS: list[Part] = [statistical, quiet, faults]
