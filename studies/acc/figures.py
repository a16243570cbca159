"""ACC's claim: gains in mean completion time over fixed thresholds."""
from study import Lines, Part, Runner, Sweep, header, row

FCT = "fct_avg_ns"


def gains(runs: Sweep, thresholds: str) -> list[str]:
    """Of all flows, the smallest and the largest."""
    return [f"{runs.gain(FCT, thresholds, group=group):.0%}" for group in ("all", "d1", "d10")]


def in_words(action: str) -> str:
    kmin, pmax = action.split("KB-")
    return f"{kmin} KB and {float(pmax):.0%}"


def claim(runner: Runner) -> Lines:
    runs, constant = runner.sweep("acc/claim"), runner.sweep("acc/constant")
    yield "its mean is {:.2f} for the table, {:.2f} for `ddqn` and {:.2f} untrained".format(
        *(runs.mean("acc.reward_sum", name) / runs.mean("acc.rewards", name) / 1000
          for name in ("table", "ddqn", "untrained")))
    yield from header("thresholds", "all flows", "4 KB messages", "long flows")
    for label, name in [("`table`", "table"), ("`ddqn`", "ddqn"),
                        ("`ddqn`, not learning further", "ddqn-frozen"),
                        ("untrained, so mostly random", "untrained"),
                        ("fixed at 5 KB, 200 KB and 1%", "fixed-5KB")]:
        yield row(label, *gains(runs, name))
    worst, *_, best = sorted(constant.axes[0][1:], key=lambda action: constant.gain(FCT, action))
    yield row(f"the best of the 20 actions, chosen afterwards: {in_words(best)}",
              *gains(constant, best))
    yield row(f"the worst: {in_words(worst)}", *gains(constant, worst))


def small_incasts(runner: Runner) -> Lines:
    runs = runner.sweep("acc/constant",
                        "--set recovery=irn --set traffic.senders=16 --set traffic.size=64KB")
    most = max(abs(runs.gain(FCT, action).mean) for action in runs.axes[0])
    yield f"no action moves the mean of all flows by over {most:.1%}"


def full(runner: Runner) -> Lines:
    runs = runner.sweep("acc/claim", "--size full --vary thresholds=fixed-100KB,table,ddqn")
    table, ddqn = runs.gain(FCT, "table"), runs.gain(FCT, "ddqn")
    yield f"| [ACC] … | `table` {table:.1%}, `ddqn` {ddqn:.1%} |"


PARTS: list[Part] = [claim, small_incasts, full]
