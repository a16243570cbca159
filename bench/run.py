#!/usr/bin/env python3
"""Prints Closwork's speed and memory beside their targets. Exits with 1 if one is missed.

The runs behind a ratio take turns, and each keeps its best time, so that a busy machine harms both
alike. Times are those of whole processes.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional, Sequence

LEAF_SPINE = "leaf-spine:leaves=8,spines=8,hosts=16"
PERMUTATION = "permutation:size=2MB"
SWITCH_SCHEMES = ["letflow", "conga", "conweave", "drill", "rps", "adaptive"]
HOST_SCHEMES = ["flowbender", "plb", "hopper"]
PATIENCE_S = 1800
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
          "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
OWN_NETWORK = ["unshare", "--net", "sh", "-c",
               'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]


@dataclass(order=True)
class Timing:
    wall_s: float
    hops: int = 0
    setup_s: float = 0.0
    memory_mb: float = 0.0
    cpu_s: float = 0.0

    @property
    def hops_per_s(self) -> float:
        return self.hops / self.wall_s

    @property
    def hops_per_cpu_s(self) -> float:
        """Without the set-up."""
        return self.hops / (self.cpu_s - self.setup_s)


Runner = Callable[[], Timing]


def timed(command: list[str], folder: Optional[Path] = None) -> tuple[float, bytes]:
    start = time.perf_counter()
    done = subprocess.run(command, cwd=folder, capture_output=True, timeout=PATIENCE_S)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr.decode(errors='replace')}")
    return seconds, done.stdout


@dataclass(order=True)
class Usage:
    cpu_s: float
    wall_s: float
    memory_mb: float


def usage_of(command: list[str], folder: Path) -> Usage:
    """The kernel's account of a whole process. Its peak memory is at least that of this script."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = status
    if status != 0:
        sys.exit(f"{shlex.join(command)} failed")
    return Usage(usage.ru_utime + usage.ru_stime, time.perf_counter() - start,
                 usage.ru_maxrss * 1024 / 1e6)


def confined(command: list[str]) -> list[str]:
    """mpirun listens on every address whatever it is told, so it gets only loopback if may be."""
    if shutil.which("unshare") and subprocess.run([*OWN_NETWORK, "true"],
                                                  capture_output=True).returncode == 0:
        return [*OWN_NETWORK, *command]
    print("  no privilege for a network namespace: mpirun listens on this machine's addresses")
    return command


def twice_at_once(runner: Runner) -> Runner:
    def run() -> Timing:
        with ThreadPoolExecutor(2) as pool:
            return max(job.result() for job in [pool.submit(runner), pool.submit(runner)])
    return run


def storage_traffic(duration: str) -> list[str]:
    return ["--topology", LEAF_SPINE,
            "--traffic", f"poisson:sizes=storage,load=0.5,duration={duration}"]


def large_plan(exposed: bool) -> str:
    """1,000 subnets of 10 tenants in 100 joined VPCs, with 10,000 rules and 5,000 demands.

    If `exposed`, every group admits all of 10.0.0.0/8, so that each pair of subnets is judged.
    """
    lines = ["vpcs:"]
    for vpc in range(100):
        lines += [f"  - name: v{vpc}", f"    prefix: 10.{vpc}.0.0/16", f"    tenant: t{vpc % 10}",
                  "    subnets:"]
        lines += [f"      - {{name: s{10 * vpc + i}, prefix: 10.{vpc}.{i}.0/24}}"
                  for i in range(10)]
    lines += ["gateways:"] + [f"  - {{name: r{i}, kind: transit}}" for i in range(10)] + ["links:"]
    ends = [(f"v{vpc}", f"r{(vpc // 10 + i) % 10}") for vpc in range(100) for i in range(2)]
    ends += [(f"r{a}", f"r{b}") for a in range(10) for b in range(a)]
    lines += [f"  - {{name: {a}-{b}, between: [{a}, {b}], rate: 100G}}" for a, b in ends]
    groups, acls, demands = ["security_groups:"], ["acls:"], ["demands:"]
    for subnet in range(1000):
        head = [f"  - name: f{subnet}", f"    subnets: s{subnet}", "    inbound:"]
        groups += head
        for i in range(1, 6):
            peer = f"s{(subnet + 100 * i) % 1000}"
            groups += [f"      - {{from: {'10.0.0.0/8' if exposed else peer}, ports: {8000 + i}}}"]
            demands += [f"  - {{name: d{subnet}-{i}, from: {peer}, to: s{subnet}, "
                        f"port: {8000 + i}, peak: 100M}}"]
        acls += head + ["      - {action: deny, from: any, ports: 22}",
                        f"      - {{action: deny, from: 10.{subnet // 10}.200.0/24, ports: 8001}}",
                        "      - {action: allow, from: 10.0.0.0/8, ports: 1024-65535}",
                        "    outbound:",
                        "      - {action: deny, to: any, protocol: udp}",
                        "      - {action: allow, to: 10.0.0.0/8, ports: 1024-65535}"]
    return "\n".join(lines + groups + acls + demands) + "\n"


class Bench:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.missed = 0

    def closwork(self, arguments: list[str], threads: int = 1,
                 launcher: Sequence[str] = ()) -> Runner:
        """A run that writes all its result files, as a user's would."""
        def run() -> Timing:
            out = self.scratch / "out"
            shutil.rmtree(out, ignore_errors=True)
            seconds, summary = timed([*launcher, str(self.options.build / "closwork"), "run",
                                      *arguments, "--threads", str(threads), "--out", str(out),
                                      "--json"])
            cost = json.loads((out / "run.json").read_text())
            return Timing(seconds, json.loads(summary)["counters"]["data_packet_hops"],
                          cost["setup_s"], cost["peak_memory_bytes"] / 1e6, cost["cpu_s"])
        return run

    def driven(self, driver: str) -> Runner:
        def run() -> Timing:
            seconds, _ = timed([str(self.options.build / "bench" / "drive"), driver,
                                "fat-tree:k=16", PERMUTATION])
            return Timing(seconds)
        return run

    def best(self, *runners: Runner) -> list[Timing]:
        rounds = [[run() for run in runners] for _ in range(self.options.repeats)]
        return [min(timings) for timings in zip(*rounds)]

    def show(self, what: str, value: float, unit: str, least: Optional[float] = None,
             most: Optional[float] = None) -> None:
        target = ""
        if least is not None or most is not None:
            met = value >= least if least is not None else most is not None and value <= most
            self.missed += not met
            target = f"at least {least:g}" if least is not None else f"at most {most:g}"
            target += "" if met else "  MISSED"
        print(f"  {what:<48}{value:>9.2f} {unit:<10}{target}".rstrip(), flush=True)

    def peer(self) -> None:
        """Against an ns-3 simulator, on the same config.txt"""
        if not self.options.peer or not self.options.config:
            print("  skipped: give --peer and --config")
            return
        # The peer writes beside its config.txt, whose paths may lead to the folder above.
        config: Path = self.options.config.resolve()
        copy = self.scratch / "cases"
        shutil.copytree(config.parent.parent, copy, copy_function=shutil.copyfile)
        case = copy / config.parent.name
        for folder in [copy, *(path for path in copy.rglob("*") if path.is_dir())]:
            folder.chmod(0o700)
        peer_s, _ = timed([*shlex.split(self.options.peer), config.name], case)
        one, two = self.best(self.closwork([str(config)]), self.closwork([str(config)], 2))
        self.show("the peer", peer_s, "s")
        self.show("one thread", one.wall_s, "s")
        self.show("two threads", two.wall_s, "s")
        self.show("one thread against the peer", peer_s / one.wall_s, "times", least=80)
        self.show("two threads against the peer", peer_s / two.wall_s, "times", least=130)

    def htsim(self) -> None:
        """Against uet-htsim, on the same .topo and .cm: REPS, NSCC and trimming, one thread"""
        if not self.options.htsim or not self.options.htsim_cases:
            print("  skipped: give --htsim and --htsim-cases")
            return
        for name, least in [("perm128_reps", 6), ("perm1024_reps", 25)]:
            # The peer writes its logs into the working directory.
            case = self.scratch / name
            case.mkdir()
            for file in ["net.topo", "flows.cm", "args.txt"]:
                shutil.copyfile(self.options.htsim_cases / name / file, case / file)
            commands = [[*shlex.split(self.options.htsim),
                         *(case / "args.txt").read_text().split()],
                        [str(self.options.build / "closwork"), "run", "--preset", "uet",
                         "--lb", "reps", "--topology", "net.topo", "--flows", "flows.cm",
                         "--threads", "1", "--out", "out"]]
            rounds = [[usage_of(command, case) for command in commands]
                      for _ in range(self.options.repeats)]
            peer, ours = (min(usages) for usages in zip(*rounds))
            self.show(f"{name}, the peer's CPU time", 1e3 * peer.cpu_s, "ms")
            self.show(f"{name}, our CPU time", 1e3 * ours.cpu_s, "ms")
            self.show(f"{name}, speed by CPU time", peer.cpu_s / ours.cpu_s, "times", least=least)
            self.show(f"{name}, speed by wall time", peer.wall_s / ours.wall_s, "times")
        self.show(f"{name}, the peer's peak memory", peer.memory_mb, "MB")
        self.show(f"{name}, our share of that", ours.memory_mb / peer.memory_mb, "", most=0.5)

    def twin(self) -> None:
        """Against the naive twin: 2 MB permutation on 1,024 hosts"""
        twin, one = self.best(self.driven("twin"), self.driven("1"))
        self.show("one thread", one.wall_s, "s")
        self.show("one thread against the twin", twin.wall_s / one.wall_s, "times", least=6)

    def threads(self) -> None:
        """Two threads against one: 2 MB permutation on 1,024 hosts"""
        one, two, pair = self.best(self.driven("1"), self.driven("2"),
                                   twice_at_once(self.driven("1")))
        self.show("two threads", one.wall_s / two.wall_s, "times", least=1.6)
        self.show("two separate runs at once (the machine's limit)", 2 * one.wall_s / pair.wall_s,
                  "times")

    def ranks(self) -> None:
        """Two MPI ranks against one process: 2 MB permutation on 8,192 hosts, a thread each"""
        if not shutil.which("mpirun") or not (self.options.build / "closwork-mpi.so").exists():
            print("  skipped: this needs libopenmpi-dev and openmpi-bin")
            return
        case = ["--topology", "fat-tree:k=32", "--traffic", PERMUTATION]
        one, two = self.best(self.closwork(case),
                             self.closwork(case, launcher=confined([*MPIRUN, "-n", "2"])))
        self.show("one process", one.wall_s, "s")
        self.show("two ranks, with the start of MPI", one.wall_s / two.wall_s, "times", least=1.4)
        self.show("the larger rank's share of the memory", two.memory_mb / one.memory_mb, "")

    def size(self) -> None:
        """Size of the fabric: 2 MB permutation on fat trees, one thread"""
        small, large = self.best(*(self.closwork(["--topology", f"fat-tree:k={k}",
                                                  "--traffic", PERMUTATION]) for k in [8, 32]))
        self.show("128 hosts, data packet-hops", small.hops_per_s / 1e6, "million/s")
        self.show("8,192 hosts, data packet-hops", large.hops_per_s / 1e6, "million/s")
        self.show("8,192 hosts against 128", large.hops_per_s / small.hops_per_s, "", least=0.5)
        self.show("8,192 hosts, set-up", large.setup_s, "s", most=1)
        self.show("8,192 hosts, peak memory", large.memory_mb, "MB", most=400)

    def cluster(self) -> None:
        """Cluster scale: 1 MB permutation on 101,306 hosts with the preset uet, two threads"""
        def permutation(k: int) -> list[str]:
            return ["--topology", f"fat-tree:k={k}", "--traffic", "permutation:size=1MB",
                    "--preset", "uet"]
        small, large = self.best(self.closwork(permutation(8)), self.closwork(permutation(74), 2))
        self.show("time", large.wall_s, "s", most=45)
        self.show("set-up", large.setup_s, "s", most=10)
        self.show("peak memory", large.memory_mb, "MB", most=4000)
        self.show("data packet-hops for each core", large.hops_per_cpu_s / 1e6, "million/s")
        self.show("against 128 hosts on one thread", large.hops_per_cpu_s / small.hops_per_cpu_s,
                  "", least=0.4)

    def instructions(self) -> None:
        """Instructions for each data packet-hop, by callgrind: whole processes, one thread"""
        fat_tree = ["--topology", "fat-tree:k=8", "--traffic", PERMUTATION]
        for name, arguments in [("permutation, ECMP, DCQCN and IRN", fat_tree),
                                ("permutation, preset uet", [*fat_tree, "--preset", "uet"]),
                                ("storage traffic, ECMP, DCQCN and IRN", storage_traffic("1ms"))]:
            counts = self.scratch / "callgrind.out"
            _, summary = timed(["valgrind", "--tool=callgrind", f"--callgrind-out-file={counts}",
                                str(self.options.build / "closwork"), "run", *arguments,
                                "--threads", "1", "--json"])
            total = next(int(line.split()[1]) for line in counts.read_text().splitlines()
                         if line.startswith(("summary:", "totals:")))
            self.show(name, total / json.loads(summary)["counters"]["data_packet_hops"], "")

    def length(self) -> None:
        """Length of the run: 100 ms of storage traffic on 128 hosts against 10 ms, one thread"""
        short, long = self.best(self.closwork(storage_traffic("10ms")),
                                self.closwork(storage_traffic("100ms")))
        self.show("time", long.wall_s / short.wall_s, "times", most=11)
        self.show("peak memory", long.memory_mb / short.memory_mb, "times", most=1.5)

    def schemes(self) -> None:
        """Time per data packet-hop against ECMP: 10 ms of storage traffic on 128 hosts"""
        names = [*HOST_SCHEMES, *SWITCH_SCHEMES, "cell"]
        ecmp, *others = self.best(*(self.closwork([*storage_traffic("10ms"), "--lb", name])
                                    for name in ["ecmp", *names]))
        for name, timing in zip(names, others):
            self.show(name, ecmp.hops_per_s / timing.hops_per_s, "times",
                      most=None if name == "cell" else 1.5)

    def collective(self) -> None:
        """Ring all-reduces on servers of 8 GPUs: 400G rails, 4 KiB packets"""
        def ring(servers: int, size: str) -> list[str]:
            return ["--topology", f"rail:servers={servers}", "--set", "packet.payload=4KiB",
                    "--traffic", f"all-reduce:size={size},algo=ring"]
        _, summary = timed([str(self.options.build / "closwork"), "run", *ring(4, "1GiB"),
                            "--json"])
        # Each of a server's 8 NICs sends its share, and an ACK for each packet that it receives.
        packets = 2 * 2**30 * 31 / 32 / 8 / 4096
        analytic_ns = packets * (4096 + 82 + 86) * 8 / 400
        error = json.loads(summary)["jobs"][0]["iteration_ns"] / analytic_ns - 1
        self.show("1 GiB on 32 GPUs, from the analytic time", 100 * abs(error), "%", most=3)
        large, = self.best(self.closwork(ring(128, "256MiB"), 2))
        self.show("256 MiB on 1,024 GPUs, two threads", large.wall_s, "s", most=60)
        self.show("256 MiB on 1,024 GPUs, peak memory", large.memory_mb, "MB", most=1000)

    def sweep(self) -> None:
        """A sweep of five schemes: 100 ms of storage traffic on 128 hosts, two jobs"""
        seconds, _ = timed([str(self.options.build / "closwork"), "sweep",
                            *storage_traffic("100ms"), "--vary",
                            "lb=ecmp,flowbender,hopper,conga,conweave", "--seeds", "1",
                            "--jobs", "2", "--out", str(self.scratch / "sweep")])
        self.show("time", seconds, "s", most=180)

    def steer(self) -> None:
        """Planning source ports for a permutation, CSV included"""
        for name, topology in [("16,384 on two tiers", "leaf-spine:leaves=256,spines=64,hosts=64"),
                               ("16,000 on three tiers", "fat-tree:k=40")]:
            command = [str(self.options.build / "closwork"), "steer", "--topology", topology,
                       "--traffic", PERMUTATION]
            seconds = min(timed(command)[0] for _ in range(self.options.repeats))
            busiest = json.loads(timed([*command, "--json"])[1])["busiest_switch_link"]
            self.show(f"{name}, time", seconds, "s", most=2)
            self.show(f"{name}, most on a link", busiest["most_connections"], "", most=1)

    def probe(self) -> None:
        """Planning probes at redundancy 1, and locating from their results"""
        closwork, folder = [str(self.options.build / "closwork"), "probe"], self.scratch / "probes"
        for name, shape, limit_s in [("101,306 hosts", "k=74", 120),
                                     ("10,240 hosts", "k=32,oversubscription=1.25", 5)]:
            usage = usage_of([*closwork, "plan", "--topology", f"fat-tree:{shape}", "--set",
                              "redundancy=1", "--out", str(folder)], self.scratch)
            plan = json.loads((folder / "plan.json").read_text())
            links = plan["links"]
            self.show(f"{name}, time", usage.cpu_s, "s", most=limit_s)
            self.show(f"{name}, memory", usage.memory_mb, "MB", most=500)
            self.show(f"{name}, probes over the bound", plan["probes"] / plan["lower_bound"], "x",
                      most=1.3)
            self.show(f"{name}, links told apart", 100 * links["told_apart"] / links["total"], "%",
                      least=100)
        results = self.scratch / "results.csv"
        results.write_text("probe,sent,lost,delay_ns\n" + "".join(
            f"{i},1000,{i % 3},{20000 + i * 7919 % 1000}\n" for i in range(plan["probes"])))
        usage = usage_of([*closwork, "locate", str(folder), str(results)], self.scratch)
        self.show("10,240 hosts, time to locate", usage.cpu_s, "s", most=1)

    def agent(self) -> None:
        """A probe agent that sends 1,000 packets a second and answers as many, in a lab"""
        if os.geteuid() != 0:
            print("  skipped: a lab needs root")
            return
        closwork = str(self.options.build / "closwork")
        (self.scratch / "pair.csv").write_text("src,dst,bytes,start_ns,sport,dport\n" + "".join(
            f"{i % 2},{1 - i % 2},1,0,{61000 + i},4792\n" for i in range(40)))
        # A switch's forwarding would be charged to the sender.
        (self.scratch / "cable.csv").write_text("a,b,rate,delay,a_kind,b_kind\n"
                                                "0,1,100G,1us,host,host\n")
        timed([closwork, "lab", "up", "lab", "--topology", "cable.csv"], self.scratch)
        try:
            timed([closwork, "probe", "plan", "--scenario", "lab/scenario.yaml", "--flows",
                   "pair.csv", "--out", "pair"], self.scratch)
            agents = [subprocess.Popen([closwork, "lab", "exec", "lab", host, "--", closwork,
                                        "probe", "agent", "pair", "--results", f"agent{host}.csv",
                                        "--set", "window=6s", "--set", "windows=1",
                                        "--set", "grace=1s"],
                                       cwd=self.scratch, stderr=subprocess.DEVNULL)
                      for host in "01"]
            process = Path(f"/proc/{agents[0].pid}")
            time.sleep(1.5)
            before_ns = int((process / "schedstat").read_text().split()[0])
            time.sleep(5)
            busy_ns = int((process / "schedstat").read_text().split()[0]) - before_ns
            peak_kib = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
            for agent in agents:
                agent.wait(PATIENCE_S)
        finally:
            timed([closwork, "lab", "down", "lab"], self.scratch)
        rows = [row.split(",") for row in (self.scratch / "agent0.csv").read_text().split()[1:]]
        self.show("round trips completed", sum(int(row[1]) - int(row[2]) for row in rows) / 6,
                  "a second", least=950)
        self.show("share of one core", 100 * busy_ns / 5e9, "%", most=2)
        self.show("peak memory", peak_kib * 1024 / 1e6, "MB", most=10)

    def aggregate(self) -> None:
        """Planning aggregation trees"""
        def plan(jobs: str, topology: str, method: str) -> list[str]:
            return [str(self.options.build / "closwork"), "aggregate", "--jobs", jobs,
                    "--topology", topology, "--method", method, "--json"]

        studies = Path(__file__).resolve().parent.parent / "studies/aggregation/placements"
        for name, shape, limit_s in [("leaf-spine", "leaves=8,spines=8,hosts=8", 10),
                                     ("fat-tree", "k=4,oversubscription=4", 60)]:
            case = (str(studies / f"{name}.yaml"), f"{name}:{shape},rate=200G")
            runs = {method: min(timed(plan(*case, method)) for _ in range(self.options.repeats))
                    for method in ["opt", "fast", "relax"]}
            best, fast = json.loads(runs["opt"][1]), json.loads(runs["fast"][1])
            total = best["total_gbps"]["equal_share"]
            self.show(f"{name}, opt's total", total, "Gb/s")
            self.show(f"{name}, opt's proven gap", 100 * best["gap"], "%", most=0)
            self.show(f"{name}, opt's time", runs["opt"][0], "s", most=limit_s)
            self.show(f"{name}, fast's shortfall",
                      100 * (1 - fast["total_gbps"]["equal_share"] / total), "%", most=3)
            self.show(f"{name}, fast's time", runs["fast"][0], "s", most=0.1)
            self.show(f"{name}, opt's time over relax's", runs["opt"][0] / runs["relax"][0], "x",
                      least=5 if runs["opt"][0] > 1 else None)
        for method in ["fast", "grid"]:
            large = plan("random:jobs=64,workers=64", "fat-tree:k=32", method)
            usage = min(usage_of(large, self.scratch) for _ in range(self.options.repeats))
            label = f"64 jobs of 64 on 8,192 hosts, {method}'s"
            self.show(f"{label} time", usage.wall_s, "s", most=5)
            self.show(f"{label} memory", usage.memory_mb, "MB", most=500)

    def netplan(self) -> None:
        """Checking a network plan of 1,000 subnets, 10,000 rules and 5,000 demands"""
        path = self.scratch / "plan.yaml"
        command = [str(self.options.build / "closwork"), "netplan", "check", str(path), "--json"]
        for name, exposed in [("that passes", False), ("whose tenants all reach each other", True)]:
            path.write_text(large_plan(exposed))
            # Ignoring a code spares only its text, and keeps the exit status at 0.
            ignored = ["--ignore", "tenants-connected"] if exposed else []
            usage = min(usage_of(command + ignored, self.scratch)
                        for _ in range(self.options.repeats))
            self.show(f"a plan {name}", usage.cpu_s, "s", most=2)


def main() -> int:
    parts = ["peer", "htsim", "twin", "threads", "ranks", "size", "cluster", "instructions",
             "length", "schemes", "collective", "sweep", "steer", "probe", "agent", "aggregate",
             "netplan"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of: {' '.join(parts)}")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", help="command of an ns-3 RDMA simulator; config.txt is appended")
    parser.add_argument("--config", type=Path, help="the config.txt that both simulators run")
    parser.add_argument("--htsim", help="command of uet-htsim's htsim_uec, with an absolute path")
    parser.add_argument("--htsim-cases", type=Path,
                        help="holds perm128_reps and perm1024_reps, each with net.topo, flows.cm "
                             "and the peer's arguments in args.txt")
    options = parser.parse_args()
    options.build = options.build.resolve()
    if set(options.parts) - set(parts) or options.repeats < 1:
        parser.error(f"the parts are {', '.join(parts)}, and --repeats is at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for name in options.parts or parts:
            part = getattr(bench, name)
            print(part.__doc__, flush=True)
            part()
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
