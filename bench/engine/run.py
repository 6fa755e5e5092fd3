#!/usr/bin/env python3
"""Measures the engine, and rewrites the tables of docs/performance.md. It takes about 25 minutes."""

import argparse
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rig import Rig, Trial

ROOT = Path(__file__).resolve().parents[2]
TRACES = {"web": 1000, "mixed": 1000, "small": 200, "elephant": 1000}
SCHEDULERS = ("hash", "flow", "optimistic")
ALGORITHMS = ("auto", "v-patch", "s-patch", "dfc", "hybrid", "pfac", "aho-corasick")

Table = list[Sequence[str]]

RACE_ROWS = {
    "mbit/s": ("minke, Mbit/s", "{:,.0f}"),
    "peer mbit/s": ("Suricata, Mbit/s", "{:,.0f}"),
    "speed x": ("**Times as fast**", "**{:.1f}**"),
    "start-up s": ("Start-up, seconds", "{:.2f}"),
    "start-up x": ("Times as quick to start", "{:.0f}"),
    "peak MB": ("Peak memory, MB", "{:,.0f}"),
    "memory x": ("Suricata's memory over minke's", "{:.1f}"),
    "peer alerts": ("Suricata's alerts, by connection and sid", "{:,.0f}"),
    "missed": ("Missed", "{:,.0f}"),
    "extra": ("Extra", "{:,.0f}"),
}
SPEED_ROWS = ("mbit/s", "peer mbit/s", "speed x")


def beside_peer(corner: str, columns: dict[str, dict[str, float]], rows: Sequence[str] = SPEED_ROWS) -> Table:
    def cells(row: str) -> list[str]:
        title, form = RACE_ROWS[row]
        return [title, *(form.format(column[row]) for column in columns.values())]

    return [[corner, *columns], *map(cells, rows)]


def race(rig: Rig) -> Table:
    return beside_peer("", rig.race(), list(RACE_ROWS))


def logs(rig: Rig) -> Table:
    return beside_peer("", rig.race("--eve", "--trace", "web", "mixed"))


def frames(rig: Rig) -> Table:
    sizes = (64, 128, 256, 512, 1024, 1518)
    captures = [rig.load(size, packets=min(2_000_000, 1_000_000_000 // size)) for size in sizes]
    results = rig.race("--capture", *captures, runs=1)
    return beside_peer("Frame, bytes", dict(zip((f"{size:,}" for size in sizes), results.values(), strict=True)))


def matching(rig: Rig) -> Table:
    columns = {}
    for share in (0, 25, 50, 100):
        capture = rig.load(1518, packets=600_000 if share == 0 else 300_000, matching=share)
        [columns[f"{share}%"]] = rig.race("--capture", capture, runs=rig.runs if share == 100 else 1).values()
    return beside_peer("Packets that match", columns)


def rules(rig: Rig) -> Table:
    counts = (1000, 5000, 10_000, 20_000, len(rig.rule_lines))
    results = rig.time([Trial(rig.trace("web", 300), rules=rig.rules(count)) for count in counts])
    return [
        ["Rules", *(f"{count:,}" for count in counts)],
        ["Mbit/s", *(f"{result.speed:,.0f}" for result in results)],
        ["Peak memory, MB", *(f"{result.peak_mb:.0f}" for result in results)],
    ]


def algorithms(rig: Rig) -> Table:
    results = rig.time([Trial(rig.trace("web", 100), ["--algorithm", name]) for name in ALGORITHMS])
    return [
        ["`--algorithm`", *(f"`{name}`" for name in ALGORITHMS)],
        ["Mbit/s", *(f"{result.speed:,.0f}" for result in results)],
        ["Peak memory, MB", *(f"{result.peak_mb:.0f}" for result in results)],
    ]


def batches(rig: Rig) -> Table:
    table: Table = [["", "Batches of 1, Mbit/s", "Batches of 256, Mbit/s", "Gain"]]
    for name, megabytes in (("web", 300), ("small", 60)):
        sizes = [["--set", f"threading.batch-size={size}"] for size in (1, 256)]
        one, many = rig.time([Trial(rig.trace(name, megabytes), flags) for flags in sizes])
        table.append([name, f"{one.speed:,.0f}", f"{many.speed:,.0f}", f"{many.speed / one.speed:.2f}"])
    return table


def cores(rig: Rig) -> Table:
    """The schedulers on two cores, and what the serial share implies for more."""
    header = ["", "One core, Mbit/s", *(f"`{name}`" for name in SCHEDULERS), "Serial share"]
    table: Table = [[*header, "16 cores, projected", "64 cores, projected"]]
    for name, megabytes in TRACES.items():
        capture = rig.trace(name, megabytes)
        pairs = [Trial(capture, ["--scheduler", scheduler], threads=2) for scheduler in SCHEDULERS]
        one, *two = rig.time([Trial(capture), *pairs])
        share = two[-1].serial_share
        bounds = [f"{1 / (share + (1 - share) / count):.0f} to {min(count, 1 / share):.0f}" for count in (16, 64)]
        gains = [f"{result.speed / one.speed:.2f}" for result in two]
        table.append([name, f"{one.speed:,.0f}", *gains, f"{share:.1%}", *(["", ""] if name == "elephant" else bounds)])
    return table


def scale(rig: Rig) -> Table:
    pairs = {
        "Bytes: mixed, 100 MB and 1 GB": [rig.trace("mixed", size) for size in (100, 1000)],
        "Hours: the same, with 10 ms between packets": [rig.trace("mixed", size, 10_000) for size in (100, 1000)],
        "Flows: a million packets of 256 bytes": [rig.load(256, 1_000_000, flows) for flows in (5000, 50_000)],
    }
    table: Table = [["Ten times the", "Flows", "Seconds", "Times as long", "Peak memory, MB"]]
    for title, captures in pairs.items():
        less, more = rig.time([Trial(capture) for capture in captures])
        flows, seconds = f"{less.flows:,} and {more.flows:,}", f"{less.seconds:.2f} and {more.seconds:.2f}"
        memory = f"{less.peak_mb:.0f} and {more.peak_mb:.0f}"
        table.append([title, flows, seconds, f"{more.seconds / less.seconds:.1f}", memory])
    return table


def talkers(rig: Rig) -> Table:
    """The difference is near the machine's noise, so this takes three times the runs."""
    domains = rig.work / "domains.txt"
    domains.write_text("com\n" + "".join(f"site-{nth}.example\n" for nth in range(100_000)))
    flags = ["--set", "talkers.enabled=yes", "--set", f"labels.listed={domains}"]
    table: Table = [["", "Without, Mbit/s", "With, Mbit/s", "Slower by"]]
    for name in ("web", "mixed", "small"):
        capture = rig.trace(name, TRACES[name])
        off, on = replace(rig, runs=3 * rig.runs).time([Trial(capture), Trial(capture, flags)])
        table.append([name, f"{off.speed:,.0f}", f"{on.speed:,.0f}", f"{1 - on.speed / off.speed:.1%}"])
    return table


SECTIONS: dict[str, Callable[[Rig], Table]] = {
    section.__name__: section
    for section in (race, logs, frames, matching, rules, algorithms, batches, cores, scale, talkers)
}


def markdown(table: Table) -> str:
    header, *rows = ("| " + " | ".join(row) + " |\n" for row in table)
    return "".join([header, "|---|" + "--:|" * (len(table[0]) - 1) + "\n", *rows])


def publish(page: Path, name: str, table: Table) -> None:
    """Prints a table, and puts it in place of the one that follows its name's comment."""
    text = markdown(table)
    print(f"{name}\n{text}", flush=True)
    page.write_text(re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", rf"\g<1>{text}", page.read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the folder with rules/et-open, traffic/ and bin/race")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--runs", type=int, default=3, help="runs of each, in turn; the median counts")
    parser.add_argument("--minke", type=Path, default=ROOT / "target" / "release" / "minke")
    args = parser.parse_args()
    if not args.minke.is_file():
        parser.error(f"{args.minke} is missing: run `cargo build --release`")

    for name in args.only:
        with tempfile.TemporaryDirectory() as work:
            rig = Rig(args.minke.resolve(), args.shared.resolve(), Path(work), args.runs)
            publish(ROOT / "docs" / "performance.md", name, SECTIONS[name](rig))


if __name__ == "__main__":
    main()
