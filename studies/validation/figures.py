"""Closwork on the inputs of conweave-ns3 and uet-htsim, beside their stored results."""
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from study import Lines, Part, Runner, StudyError, header, read_csv, read_json, row, set_options

N_SEEDS = 5
# As the peer's run script sets them for a leaf-spine.
CONWEAVE_TIMERS = ("conweave.reply=4us conweave.ban=16us conweave.flush=16us conweave.wait=200us "
                   "conweave.expiry=300us")


class Flow(NamedTuple):
    fct_us: float
    alone_us: float  # the peer's estimate


Run = list[Flow]


def case_folder(runner: Runner, name: str) -> Path:
    folder = runner.reference / name
    if not folder.is_dir():
        raise StudyError(f"no folder {folder}; give --reference, as docs/validation.md describes")
    return folder


def ns3_run(runner: Runner, case: str) -> Run:
    """By source, then source port: the peer numbers a host's ports in the order of its flows."""
    lines = (case_folder(runner, f"ns3/{case}") / "fct.txt").read_text().splitlines()
    flows = sorted(([int(word) for word in line.split()] for line in lines),
                   key=lambda flow: (flow[0], flow[2]))
    return [Flow(flow[6] / 1e3, flow[7] / 1e3) for flow in flows]


def own_runs(runner: Runner, case: str, settings: str = "", n_seeds: int = N_SEEDS) -> list[Run]:
    runs, peer = [], ns3_run(runner, case)
    for seed in range(1, n_seeds + 1):
        folder = runner.call("run", case_folder(runner, f"ns3/{case}") / "config.txt", "--seed",
                             seed, "--threads", 1, "--out", ".", *set_options(settings)).folder
        flows = sorted(read_csv(folder / "flows.csv"), key=lambda flow: int(flow["src"]))
        runs.append([Flow(float(own["fct_ns"]) / 1e3, theirs.alone_us)
                     for own, theirs in zip(flows, peer, strict=True)])
    return runs


def mean_and_last(runs: list[Run]) -> list[str]:
    times = [[flow.fct_us for flow in run] for run in runs]
    return [f"{fmean(map(fmean, times)):,.0f} us", f"{fmean(map(max, times)):,.0f} us"]


def mean_and_p99(runs: list[Run]) -> list[str]:
    slowdowns = [sorted(max(1, flow.fct_us / flow.alone_us) for flow in run) for run in runs]
    return [f"{fmean(map(fmean, slowdowns)):.2f}",
            f"{fmean(run[len(run) * 99 // 100] for run in slowdowns):#.3g}"]


def in_turns(own: list[str], peer: list[str]) -> list[str]:
    return [cell for pair in zip(own, peer) for cell in pair]


def ns3(runner: Runner) -> Lines:
    def worst_error(case: str, settings: str = "") -> float:
        return max(abs(own.fct_us / peer.fct_us - 1) for own, peer in
                   zip(own_runs(runner, case, settings, 1)[0], ns3_run(runner, case)))

    worst = max(worst_error(f"single_{cc}")
                for cc in ("dcqcn", "dcqcn_irn", "dctcp", "timely", "hpcc"))
    yield (f"lone flows each agree within {worst:.2%} … Without it one is off by "
           f"{worst_error('single_hpcc', 'compat.hpcc_rounding=0'):.0%}")

    yield from header("`--cc`", "transport", "mean FCT", "peer", "last FCT", "peer")
    for name in ("dcqcn", "dcqcn_irn", "dctcp", "hpcc", "timely"):
        case, (cc, _, irn) = f"incast16_{name}", name.partition("_")
        yield row(f"`{cc}`", "IRN" if irn else "lossless",
                  *in_turns(mean_and_last(own_runs(runner, case)),
                            mean_and_last([ns3_run(runner, case)])))

    yield from header("`--lb`", "transport", "mean slowdown", "peer", "p99", "peer")
    for transport, stored in (("lossless", ["ecmp", "letflow", "conga"]),
                              ("IRN", ["ecmp", "letflow"])):
        for lb in stored:
            case = f"ali50_{lb}_{transport.lower()}"
            yield row(f"`{lb}`", transport, *in_turns(mean_and_p99(own_runs(runner, case)),
                                                      mean_and_p99([ns3_run(runner, case)])))
        for lb, settings in ("conweave", CONWEAVE_TIMERS), ("drill", ""):
            runs = own_runs(runner, f"ali50_ecmp_{transport.lower()}", f"lb={lb} {settings}")
            yield row(f"`{lb}`", transport, *in_turns(mean_and_p99(runs), ["…", "…"]))
    mean, _ = mean_and_p99(own_runs(runner, "ali50_ecmp_lossless", "lb=drill", 20))
    yield f"over 20 seeds ours is {mean}"


def htsim_cells(runner: Runner, case: str, options: str, spec: str) -> list[str]:
    """The mean completion time and the last finish, ours and the peer's. All flows start at 0."""
    folder = case_folder(runner, f"htsim/{case}")
    own = [runner.call("run", *options.split(), "--topology", folder / "net.topo", "--flows",
                       folder / "flows.cm", "--seed", seed, "--threads", 1).printed["fct_ns"]
           for seed in range(1, N_SEEDS + 1)]
    if (folder / "summary.json").exists():
        first = read_json(folder / "summary.json")
        peer = [(run["fct_avg_us"], run["last_finish_us"])
                for run in [first, *first.get("other_seeds", [])]]
    else:
        times = [float(flow["end_us"]) for flow in read_csv(folder / "fct.csv")]
        peer = [(fmean(times), max(times))]
    return in_turns([f"{fmean(run[key] for run in own) / 1e3:{spec}} us" for key in ("avg", "max")],
                    [f"{fmean(figure):{spec}} us" for figure in zip(*peer)])


def htsim(runner: Runner) -> Lines:
    yield from header("traffic", "`--lb`", "mean FCT", "peer", "last finish", "peer")
    for label, case in [("one flow", "single128_nscc"), ("32 to 1", "incast32_oblivious"),
                        ("permutation, 128 hosts", "perm128_oblivious"), ("", "perm128_reps"),
                        ("", "perm128_bitmap"), ("", "perm128_adaptive"), ("", "perm128_ecmp"),
                        ("permutation, 1,024 hosts", "perm1024_oblivious"), ("", "perm1024_reps"),
                        ("", "perm1024_adaptive"), ("", "perm1024_ecmp")]:
        name = case.partition("_")[2]
        lb = "spray" if name in ("nscc", "oblivious") else name
        spec = ",.0f" if lb == "ecmp" or case.startswith("incast") else ".1f"
        yield row(label, f"`{lb}`", *htsim_cells(runner, case, f"--preset uet --lb {lb}", spec))

    yield from header("traffic", "mean FCT", "peer", "last finish", "peer")
    for label, case in [("32 to 1", "incast32_roce"), ("permutation, 128 hosts", "perm128_roce"),
                        ("permutation, 1,024 hosts", "perm1024_roce")]:
        yield row(label, *htsim_cells(runner, case, "--preset htsim-roce", ",.0f"))


PARTS: list[Part] = [ns3, htsim]
