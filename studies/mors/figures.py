#!/usr/bin/env python3
"""The figures that a sweep's own tables lack, from its folder.

figures.py DIR   communication time before and after the planner has learnt, and MORS's overheads
"""
import json
import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

Summary = dict[str, Any]

FIRST_ITERATIONS = 5


def communication_ms(summaries: list[Summary], iterations: slice) -> float:
    """An iteration less its computation, as the mean over jobs and seeds."""
    return mean(float(mean(job["each_iteration_ns"][iterations]) - job["compute_ns"])
                for summary in summaries for job in summary["jobs"]) / 1e6


def describe_planner(summaries: list[Summary]) -> str:
    def ratio(part: str, whole: str) -> float:
        counters = [summary["schemes"]["lb"]["counters"] for summary in summaries]
        return sum(int(c[part]) for c in counters) / max(sum(int(c[whole]) for c in counters), 1)

    return (f"telemetry {ratio('telemetry_bytes', 'data_bytes'):.3%} and signals "
            f"{ratio('signal_bytes', 'data_bytes'):.3%} of data; "
            f"{ratio('predicted_bursts', 'bursts'):.0%} of bursts forecast, their starts off by "
            f"{ratio('start_error_ns', 'periods_ns'):.1%} of a period; links' forecasts off by "
            f"{ratio('forecast_error_bytes', 'background_bytes'):.0%} of the background")


def show(folder: Path) -> None:
    groups: dict[str, list[Summary]] = defaultdict(list)
    for run in json.loads((folder / "sweep.json").read_text())["runs"]:
        if run["status"] == "complete":
            summary = json.loads((folder / "runs" / run["run"] / "summary.json").read_text())
            groups[" ".join(run["values"])].append(summary)
    for name, summaries in groups.items():
        print(f"{name}: {communication_ms(summaries, slice(FIRST_ITERATIONS)):.2f} ms in the first "
              f"{FIRST_ITERATIONS} iterations, "
              f"{communication_ms(summaries, slice(FIRST_ITERATIONS, None)):.2f} ms after")
        if summaries[0]["schemes"]["lb"]["name"] == "mors":
            print(f"  {describe_planner(summaries)}")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    try:
        show(Path(sys.argv[1]))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}; give the --out folder of a sweep")


if __name__ == "__main__":
    main()
