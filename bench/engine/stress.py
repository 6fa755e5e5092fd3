#!/usr/bin/env python3
"""Runs minke on hostile captures under memory caps, and rewrites the tables of docs/robustness.md."""

import argparse
import json
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from hostile import CASES, HEADER, ORDINARY, PARSERS, RULES, Case, alerts
from run import Table, publish

ROOT = Path(__file__).resolve().parents[2]
CAPS_MB = {"flow.memcap": 128, "defrag.memcap": 64, "stream.reassembly.memcap": 64, PARSERS: 128}
CONFIGURATION = """
outputs: [{fast: {filename: fast.log}}, {eve-log: {filename: eve.json, types: [stats]}}]
defrag: {trackers: 9999999, max-frags: 9999999}
"""
# A child's peak would include that of this process, if this process forked it.
MEASURE = ["/usr/bin/time", "--format=%M %U %S", "--output=usage"]


@dataclass
class Outcome:
    seconds: float
    megabytes: float
    missed: int
    count: int


def inspect(minke: Path, work: Path, threads: int, counter: str) -> Outcome:
    settings = [f"--set={key}={size}mb" for key, size in CAPS_MB.items()]
    command = [str(minke), "-r", "t.pcap", "-S", "t.rules", "-c", "t.yaml", "-k", "none", f"--threads={threads}"]
    subprocess.run([*MEASURE, *command, *settings], cwd=work, check=True, capture_output=True)
    kilobytes, user, system = map(float, (work / "usage").read_text().split())
    count = json.loads((work / "eve.json").read_text())["stats"]
    for name in counter.split("."):
        count = count[name]
    missed = ORDINARY - (work / "fast.log").read_bytes().count(b"[1:1:")
    for log in ("eve.json", "fast.log"):
        (work / log).unlink()
    return Outcome(user + system, kilobytes / 1024, missed, count)


def floods(minke: Path, work: Path, cases: list[Case]) -> Table:
    Case("", alerts, 0, "", "").write(work / "t.pcap", 0)
    idle = inspect(minke, work, 2, "decoder.pkts").megabytes
    table: Table = [
        ["Flood", "Count", "Cap, MB", f"Peak above the idle {idle:.0f} MB", "Missed", "CPU seconds", "Times a tenth's"]
    ]
    for case in cases:
        runs = []
        for count in (case.count // 10, case.count):
            case.write(work / "t.pcap", count)
            runs.append([inspect(minke, work, threads, case.counter) for threads in (2, 1, 1, 1)])
        assert all(run.count > 0 for run in runs[1]), f"{case.title} had no effect"
        tenth, whole = (min(run.seconds for run in each[1:]) for each in runs)
        peak, missed = max(run.megabytes for run in runs[1]) - idle, sum(run.missed for each in runs for run in each)
        table.append(
            [
                case.title,
                f"{case.count:,}",
                str(CAPS_MB[case.cap]),
                f"{peak:.0f}",
                str(missed),
                f"{whole:.1f}",
                f"{whole / tenth:.1f}",
            ]
        )
        print(table[-1], flush=True)
    return table


def refusals(minke: Path, work: Path) -> Table:
    rule = b"alert tcp %b any -> any any (%b sid:1;)"
    aliases = b"a0: &a0 [x, x]\n" + b"".join(b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(60))
    table: Table = [["Input", "Seconds to refuse it"]]
    for title, flags, contents, message in (
        ("A record of 4 GB", ["-r"], HEADER + b"\xff" * 100, b"a record claims"),
        ("A rule of 100 MB", ["-T", "-S"], rule % (b"any", b'content:"a"; ' * 8_000_000), b"longer than"),
        ("A rule with 70,000 options", ["-T", "-S"], rule % (b"any", b'content:"a"; ' * 70_000), b"options"),
        ("Lists 100,000 deep", ["-T", "-S"], rule % (b"[" * 100_000 + b"any" + b"]" * 100_000, b""), b"nest"),
        ("YAML that doubles 60 times", ["-T", "-c"], aliases, b"expands"),
    ):
        (work / "input").write_bytes(contents)
        started = time.monotonic()
        said = subprocess.run([str(minke), *flags, "input"], cwd=work, capture_output=True, timeout=60).stderr
        assert message in said, said[-500:]
        table.append([title, f"{time.monotonic() - started:.2f}"])
        print(table[-1], flush=True)
    return table


def main(work: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minke", type=Path, default=ROOT / "target/release/minke")
    parser.add_argument(
        "--check", action="store_true", help="only check the refusals, and that floods a quarter the size hide no alert"
    )
    parser.add_argument(
        "--only", nargs="+", choices=[case.flood.__name__ for case in CASES], help="and rewrite nothing"
    )
    arguments = parser.parse_args()
    minke = arguments.minke.resolve()
    (work / "t.rules").write_text(RULES)
    (work / "t.yaml").write_text(CONFIGURATION)
    if arguments.check:
        for case in CASES:
            case.write(work / "t.pcap", case.count // 4)
            outcome = inspect(minke, work, 2, case.counter)
            assert outcome.missed == 0 and outcome.count > 0, (case.title, outcome)
        refusals(minke, work)
    elif arguments.only:
        floods(minke, work, [case for case in CASES if case.flood.__name__ in arguments.only])
    else:
        publish(ROOT / "docs/robustness.md", "floods", floods(minke, work, CASES))
        publish(ROOT / "docs/robustness.md", "refusals", refusals(minke, work))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
