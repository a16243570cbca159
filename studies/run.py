#!/usr/bin/env python3
"""Measures the figures of the manual's studies again, and compares them with its pages.

It prints each table row or phrase as the manual should have it. There, `…` stands for any text, and
what is in ⟨⟩ is not compared. A line that no page has gets `!`, and the nearest one follows it.
The exit status is 1 if a line differs, and 2 if a part could not run. The same command resumes.
"""
import argparse
import re
import shutil
import sys
from pathlib import Path

from acc import figures as acc
from aggregation import figures as aggregation
from fcc import figures as fcc
from hopper import figures as hopper
from mercury import figures as mercury
from mors import figures as mors
from probing import figures as probing
from rhcc import figures as rhcc
from study import STUDIES, Part, Runner, StudyError
from validation import figures as validation
from wcmp import figures as wcmp

ROOT = STUDIES.parent
PARTS = {f"{part.__module__.split('.')[0]}/{part.__name__.replace('_', '-')}": part
         for module in (validation, rhcc, acc, mercury, fcc, probing, aggregation, mors, hopper,
                        wcmp)
         for part in module.PARTS}


class Manual:
    """The table rows, list items and paragraphs of some pages, each as one line."""

    def __init__(self, folder: Path) -> None:
        self.blocks: list[tuple[str, str]] = []
        for page in sorted(folder.glob("*.md")):
            text = page.read_text(encoding="utf-8")
            for block in re.finditer(r"^\|.*|^.+(\n(?!- |\|).+)*", text, re.MULTILINE):
                line = text.count("\n", 0, block.start()) + 1
                self.blocks.append((f"{page.name}:{line}", " ".join(block[0].split())))

    def has(self, line: str) -> bool:
        pieces = [piece.strip() for piece in re.split("…|⟨.*?⟩", line) if piece.strip()]
        # A figure must not match a part of a longer one, or lose its sign.
        pattern = ".*".join((r"(?<![-+\d.,])" if piece[0].isdigit() else "") + re.escape(piece) +
                            (r"(?![.,]?\d)" if piece[-1].isdigit() else "") for piece in pieces)
        return any(re.search(pattern, text) for _, text in self.blocks)

    def nearest(self, line: str) -> str:
        def pairs(text: str) -> set[tuple[str, str]]:
            words = text.split()
            return set(zip(words, words[1:]))

        wanted = pairs(line)
        *_, place, text = max((len(wanted & pairs(text)), -len(text), place, text)
                              for place, text in self.blocks)
        return f"{place}: {text}"


def chosen_parts(names: list[str]) -> dict[str, Part]:
    chosen: dict[str, Part] = {}
    for name in names:
        found = {key: part for key, part in PARTS.items() if name in (key, key.split("/")[0]) or
                 (name == "claims" and part not in validation.PARTS)}
        if not found:
            raise StudyError(f"no part '{name}'; --help lists them")
        chosen |= found
    return chosen


def measure(name: str, part: Part, runner: Runner, manual: Manual) -> int:
    """Returns the part's exit status."""
    print(f"## {name}", flush=True)
    runner.costs_s.clear()
    n_different = 0
    try:
        for line in part(runner):
            if manual.has(line):
                print(line, flush=True)
            else:
                print(f"! {line}\n    {manual.nearest(line)}", flush=True)
                n_different += 1
    except StudyError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2
    except (ArithmeticError, LookupError, ValueError) as error:
        print(f"{name}: the results no longer give its figures: {error!r}", file=sys.stderr)
        return 2
    print(f"\n{name}: {n_different or 'no'} line{'' if n_different == 1 else 's'} to correct; "
          f"its runs took {sum(runner.costs_s.values()):.0f} s of CPU time\n", flush=True)
    return 1 if n_different else 0


def main() -> int:
    built = ROOT / "build" / "closwork"
    parser = argparse.ArgumentParser(description=__doc__, epilog="parts:\n  " + "\n  ".join(PARTS),
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", metavar="PART",
                        help="a part, a folder for all its parts, or `claims` for all but "
                             "`validation`")
    parser.add_argument("--out", type=Path, required=True, help="where runs are kept")
    parser.add_argument("--closwork", default=str(built) if built.exists() else "closwork",
                        help="the program; by default build/closwork, or else the installed one")
    parser.add_argument("--jobs", type=int, help="a sweep's runs at once; by default one per core")
    parser.add_argument("--reference", type=Path, default=ROOT.parent / "shared" / "reference",
                        help="the peers' results, for `validation`")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="the pages to compare")
    options = parser.parse_args()
    program, manual = shutil.which(options.closwork), Manual(options.docs)
    if not program:
        parser.error(f"no program {options.closwork}; run `make`, or give --closwork")
    if not manual.blocks:
        parser.error(f"no pages in {options.docs}")
    try:
        runner = Runner(Path(program).resolve(), options.out.resolve(),
                        options.reference.resolve(), options.jobs)
        return max(measure(name, part, runner, manual)
                   for name, part in chosen_parts(options.parts).items())
    except (StudyError, OSError) as error:
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
