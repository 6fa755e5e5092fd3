#!/usr/bin/env python3
"""Checks that `minke explain` agrees with a run, on every sid of every conformance case: explain.py MINKE CASES."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

INPUT = ["-r", "input.pcap", "-S", "test.rules", "-k", "none"]


def compare(minke: Path, case: Path) -> list[str]:
    """For each sid, the stage that `explain` gave, or else how it is wrong."""
    flags = [*INPUT, *json.loads((case / "expected.json").read_text())["args"]]
    with tempfile.TemporaryDirectory() as folder:
        work, outcomes = Path(shutil.copytree(case, Path(folder, "case"))), []
        rules = [line for line in (work / "test.rules").read_bytes().splitlines() if not line.lstrip().startswith(b"#")]
        sids = sorted({int(sid) for sid in re.findall(rb"[;( ]sid: *(\d+)", b" ".join(rules))})
        # A run may save a dataset, so it comes last.
        explain = [
            subprocess.run([minke, "explain", str(sid), "--json", *flags], cwd=work, capture_output=True)
            for sid in sids
        ]
        subprocess.run([minke, *flags, "-l", folder], cwd=work, capture_output=True, check=True)
        records = map(json.loads, Path(folder, "eve.json").read_bytes().splitlines())
        alerts = Counter(record["alert"]["signature_id"] for record in records if record["event_type"] == "alert")
    for sid, done in zip(sids, explain, strict=True):
        answer = json.loads(done.stdout or "{}")
        said = (answer.get("fired"), answer.get("alerts"))
        if said != (alerts[sid] > 0, alerts[sid]):
            outcomes.append(f"WRONG {case} sid {sid}: {said} for {alerts[sid]} alerts {done.stderr.decode()}")
        elif answer["matches"] and answer["connection"] is None:
            outcomes.append(f"WRONG {case} sid {sid}: a match has no connection")
        else:
            outcomes.append("fired" if answer["fired"] else answer["stage"])
    return outcomes


def main() -> None:
    minke, folder = map(Path, sys.argv[1:])
    cases = sorted(path.parent for path in folder.glob("*/*/expected.json"))
    with ThreadPoolExecutor(2) as pool:
        outcomes = Counter(outcome for case in pool.map(partial(compare, minke.resolve()), cases) for outcome in case)
    print(
        f"{len(cases)} cases, {outcomes.total()} sids:",
        *(f"{count:6} {what}" for what, count in outcomes.most_common()),
        sep="\n",
    )
    sys.exit(not outcomes or any(outcome.startswith("WRONG") for outcome in outcomes))


if __name__ == "__main__":
    main()
