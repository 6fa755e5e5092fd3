#!/usr/bin/env python3
"""Times `minke explain` and `minke report`, and rewrites their table in docs/performance.md."""

import itertools
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "checks" / "report"))

from browser import Browser
from rig import Rig
from run import ROOT, Table, publish

RULES_EXPLAINED = 40
RECORDS = 1_000_000


def seconds(*command: str | Path) -> float:
    started = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    return time.monotonic() - started


def explain(rig: Rig) -> Table:
    rules, table = rig.rules(), []
    sids = re.findall(r"sid:(\d+)", rig.rules(RULES_EXPLAINED).read_text(errors="replace"))
    for name in ("web", "mixed"):
        times = sorted(seconds(rig.minke, "explain", sid, "-r", rig.trace(name, 20), "-S", rules) for sid in sids)
        title = f"`explain`, ET Open on 20 MB of {name}: the median and the slowest of {len(sids)} sids"
        table.append([title, f"{times[len(times) // 2]:.2f} and {times[-1]:.2f}"])
    return list(table)


def report(rig: Rig) -> Table:
    """The log is that of real traffic, repeated with new flow ids."""
    rules = ["-S", str(rig.rules()), "-S", str(rig.shared / "traffic" / "canaries.rules")]
    seconds(
        rig.minke,
        "-r",
        rig.trace("mixed", 1000),
        *rules,
        "-l",
        rig.work,
        "--set",
        "outputs.1.eve-log.types.0.alert.payload=yes",
    )
    lines, log, page = (
        (rig.work / "eve.json").read_bytes().splitlines(True),
        rig.work / "large.json",
        rig.work / "page.html",
    )
    copies = (re.sub(rb'("flow_id":\d+)\d\d', rb"\g<1>%02d" % nth, line) for nth in range(100) for line in lines)
    with log.open("wb") as out:
        out.writelines(itertools.islice(copies, RECORDS))
    making = seconds(rig.minke, "report", log, "-o", page)
    with Browser() as browser:
        started = time.monotonic()
        browser.open(page)
        records, alerts = json.loads(browser.run("JSON.stringify([data.records, data.alerts])"))
        opening = time.monotonic() - started
    return [
        [
            f"`report` on {records:,} records, {alerts:,} of them alerts, in {log.stat().st_size / 1e6:,.0f} MB",
            f"{making:.1f}",
        ],
        [f"Opening its page of {page.stat().st_size / 1e6:.1f} MB in Chromium", f"{opening:.2f}"],
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as work:
        rig = Rig(ROOT / "target" / "release" / "minke", Path(sys.argv[1]).resolve(), Path(work), 1)
        publish(ROOT / "docs" / "performance.md", "tools", [["", "Seconds"], *explain(rig), *report(rig)])


if __name__ == "__main__":
    main()
