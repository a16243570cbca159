"""What the studies share: stored runs of the program, paired statistics, and tables."""
import csv
import hashlib
import json
import math
import os
import shlex
import statistics
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Callable, Iterable, Iterator, Optional

STUDIES = Path(__file__).resolve().parent
MEAN, P99 = "slowdown_avg", "slowdown_p99"

Lines = Iterator[str]
BySeed = dict[int, float]


class StudyError(Exception):
    pass


@cache
def student_t(freedom: int) -> float:
    """The 97.5% point. With t = sqrt(freedom) tan(a), the density of a is cos(a)^(freedom - 1)."""
    n_steps = 100_000
    step = math.pi / 2 / n_steps
    density = [math.cos((i + 0.5) * step) ** (freedom - 1) for i in range(n_steps)]
    left = 0.95 * sum(density)
    i = 0
    while density[i] < left:
        left -= density[i]
        i += 1
    return math.sqrt(freedom) * math.tan((i + left / density[i]) * step)


def number(value: float, spec: str) -> str:
    """Without the sign of a value that rounds to zero."""
    text = format(value, spec)
    return text if text.strip("+-0.%") else text.lstrip("+-")


def rough(value: float) -> str:
    """To two digits."""
    return f"{float(f'{value:.2g}'):,.10g}"


@dataclass(frozen=True, order=True)
class Estimate:
    """A mean and the half width of its 95% interval. `.1%` formats it as `9.9% ±4.7`."""
    mean: float
    margin: float

    @staticmethod
    def of(values: Iterable[float]) -> "Estimate":
        sample = list(values)
        if len(sample) < 2:
            return Estimate(sample[0], math.inf)
        return Estimate(statistics.fmean(sample),
                        student_t(len(sample) - 1) * standard_error(sample))

    @property
    def beyond_noise(self) -> bool:
        return abs(self.mean) > self.margin

    def __mul__(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, self.margin * abs(factor))

    def __neg__(self) -> "Estimate":
        return self * -1

    def __format__(self, spec: str) -> str:
        return f"{number(self.mean, spec)} ±{format(self.margin, spec).rstrip('%')}"

    def brief(self, spec: str) -> str:
        """Without an interval that rounds to zero."""
        mean, margin = format(self, spec).split(" ±")
        return f"{mean} ±{margin}" if margin.strip("0.") else mean


def standard_error(values: list[float]) -> float:
    return statistics.stdev(values) / math.sqrt(len(values))


def paired_gain(own: BySeed, baseline: BySeed) -> Estimate:
    return Estimate.of(1 - own[seed] / baseline[seed] for seed in own if seed in baseline)


def row(*cells: object) -> str:
    return "|" + "".join(f" {cell} |" if cell != "" else " |" for cell in cells)


def header(*cells: str) -> Lines:
    yield ""
    yield row(*cells)
    yield "|---" * len(cells) + "|"


def code(names: Iterable[str]) -> list[str]:
    return [f"`{name}`" for name in names]


def aside(text: object) -> str:
    """Marks what the manual need not match: it varies with the machine, or backs a verdict."""
    return f"⟨{text}⟩"


def set_options(settings: str) -> list[str]:
    return [word for setting in settings.split() for word in ("--set", setting)]


def read_csv(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


class Sweep:
    """A finished sweep. A combination is given as one value for each axis, in their order."""

    def __init__(self, folder: Path) -> None:
        manifest = read_json(folder / "sweep.json")
        names = [axis["name"] for axis in manifest["axes"]]
        self.axes: list[list[str]] = [axis["values"] for axis in manifest["axes"]]
        self.baseline: str = manifest["baseline"]["value"]
        self.baseline_axis = names.index(manifest["baseline"]["axis"])
        self.folders: dict[tuple[str, ...], dict[int, Path]] = defaultdict(dict)
        for run in manifest["runs"]:
            self.folders[tuple(run["values"])][run["seed"]] = folder / "runs" / run["run"]
        self.figures: dict[tuple[str, ...], BySeed] = {}
        for line in read_csv(folder / "runs.csv"):
            figures = {key: line[key] for key in ("min_bytes", "max_bytes", "n_flows")}
            for metric, value in (figures | {line["metric"]: line["value"]}).items():
                key = (metric, line["group"], *(line[name] for name in names))
                if value:
                    self.figures.setdefault(key, {})[int(line["seed"])] = float(value)

    def has(self, metric: str, *values: str, group: str = "all") -> bool:
        return (metric, group, *values) in self.figures

    def sample(self, metric: str, *values: str, group: str = "all") -> BySeed:
        """Besides the sweep's metrics, there are `min_bytes`, `max_bytes` and `n_flows`."""
        if not self.has(metric, *values, group=group):
            raise StudyError(f"the sweep has no {metric} of {group} for {', '.join(values)}")
        return self.figures[(metric, group, *values)]

    def estimate(self, metric: str, *values: str, group: str = "all") -> Estimate:
        return Estimate.of(self.sample(metric, *values, group=group).values())

    def mean(self, metric: str, *values: str, group: str = "all") -> float:
        return self.estimate(metric, *values, group=group).mean

    def gain(self, metric: str, *values: str, group: str = "all",
             over: Optional[str] = None) -> Estimate:
        """Over the baseline, or over another value on its axis."""
        other = list(values)
        other[self.baseline_axis] = over or self.baseline
        return paired_gain(self.sample(metric, *values, group=group),
                           self.sample(metric, *other, group=group))

    def deciles(self, *values: str) -> list[str]:
        return [f"d{n}" for n in range(1, 11) if self.has(MEAN, *values, group=f"d{n}")]


@dataclass
class Outcome:
    printed: Any
    folder: Path
    wall_s: float


def children_cpu_s() -> float:
    times = os.times()
    return times.children_user + times.children_system


class Runner:
    """Runs the program, unless the same program file has left that result in the folder."""

    def __init__(self, program: Path, folder: Path, reference: Path, jobs: Optional[int]) -> None:
        self.program, self.folder, self.reference = program, folder, reference
        self.options = ["--jobs", str(jobs)] if jobs else []
        self.digest = hashlib.sha256(program.read_bytes())
        self.costs_s: dict[Path, float] = {}  # CPU time of each run used, stored or new

    def execute(self, words: list[str], folder: Path, status: int = 0) -> str:
        command = [str(self.program), *words]
        folder.mkdir(parents=True, exist_ok=True)
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
        if done.returncode != status:
            raise StudyError(f"{shlex.join(command)} gave {done.returncode}:\n{done.stderr}")
        return done.stdout

    def sweep(self, name: str, options: str = "") -> Sweep:
        """Of the file studies/NAME.yaml."""
        folder = self.folder / name
        self.execute(["sweep", str(STUDIES / f"{name}.yaml"), "--out", str(folder),
                      *options.split(), *self.options], self.folder)
        sweep = Sweep(folder)
        for runs in sweep.folders.values():
            self.costs_s |= {run: read_json(run / "run.json")["cpu_s"] for run in runs.values()}
        return sweep

    def call(self, *arguments: object, status: int = 0) -> Outcome:
        """Any other command, with --json, in a folder of its own. Give its inputs as paths."""
        digest = self.digest.copy()
        for argument in arguments:
            digest.update(argument.read_bytes() if isinstance(argument, Path) else b"")
            digest.update(f"{argument}\0".encode())
        folder = self.folder / "commands" / digest.hexdigest()[:16]
        record, part = folder / "outcome.json", folder / "outcome.part"
        if not record.exists():
            wall_s, cpu_s = time.perf_counter(), children_cpu_s()
            printed = json.loads(self.execute([*map(str, arguments), "--json"], folder, status))
            part.write_text(json.dumps({"wall_s": time.perf_counter() - wall_s,
                                        "cpu_s": children_cpu_s() - cpu_s, "printed": printed}))
            part.replace(record)
        stored = read_json(record)
        self.costs_s[folder] = stored["cpu_s"]
        return Outcome(stored["printed"], folder, stored["wall_s"])


Part = Callable[[Runner], Lines]
