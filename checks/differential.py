#!/usr/bin/env python3
"""Generates traffic for every rule in a folder, and compares minke's alerts with Suricata's on each connection."""

import argparse
import ipaddress
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from engines import Record

ALERT = re.compile(r"\[\d+:(\d+):\d+\].* \{\S+\} (\S+):(\d+) -> (\S+):(\d+)$")
PORTED = ("{TCP}", "{UDP}")
SETTINGS = Path(__file__).with_name("differential.yaml")

# The two ends as addresses and ports, in sorted order.
Connection = tuple[tuple[str, int], ...]
Alert = tuple[int, Connection]


def connection(*ends: tuple[str, int]) -> Connection:
    # Engines write IPv6 addresses in different forms.
    return tuple(sorted((str(ipaddress.ip_address(host)) if ":" in host else host, port) for host, port in ends))


def connection_of(entry: Record) -> Connection:
    return connection((entry["client_ip"], entry["client_port"]), (entry["server_ip"], entry["server_port"]))


def execute(*command: str | Path) -> str:
    done = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done.stderr


def alerts(engine: str, capture: Path, rules: Path, logs: Path) -> set[Alert]:
    """One run's alerts. It reads fast.log, as the EVE log of so many would take gigabytes in memory."""
    logs.mkdir(exist_ok=True)
    (logs / "fast.log").unlink(missing_ok=True)
    execute(engine, "-c", SETTINGS, "-r", capture, "-S", rules, "-l", logs, "-k", "all", "--runmode", "single")
    found = set()
    with (logs / "fast.log").open(errors="replace") as log:
        for line in log:
            if alert := ALERT.search(line):
                has_ports = any(name in line for name in PORTED)
                ends = ((alert[host], int(alert[host + 1]) * has_ports) for host in (2, 4))
                found.add((int(alert[1]), connection(*ends)))
    return found


def share(label: str, count: int, total: int) -> float:
    percent = 100 * count / max(total, 1)
    print(f"{label}: {count:,} of {total:,} ({percent:.2f}%)")
    return percent


def show(label: str, sids: Iterable[int]) -> None:
    if listed := sorted(set(sids)):
        print(f"{label} ({len(listed)}):", *listed)


def compare(manifest: Sequence[Record], ours: set[Alert], theirs: set[Alert], verbose: bool) -> tuple[float, float]:
    """Prints the comparison, and returns the percentages of sids that fired and that agree."""
    hits, misses = (
        {(entry["sid"], connection_of(entry)) for entry in manifest if entry["kind"] == kind}
        for kind in ("hit", "near_miss")
    )
    sids = {entry["sid"] for entry in manifest} | {sid for sid, _ in ours | theirs}
    fired = {sid for sid, _ in hits & theirs}
    disputed = {sid for sid, _ in ours ^ theirs}
    print(f"{len(theirs):,} alerts from Suricata, {len(ours):,} from minke")
    fired_share = share("sids that fired in Suricata on their own connection", len(fired), len(sids))
    agreed_share = share("sids on which the engines agree on every connection", len(sids - disputed), len(sids))
    for name, found in (("Suricata", theirs), ("minke", ours)):
        share(f"near misses that fired in {name}", len({sid for sid, _ in misses & found}), len(dict(misses)))
    show("only Suricata alerts", (sid for sid, _ in theirs - ours))
    show("only minke alerts", (sid for sid, _ in ours - theirs))
    if verbose:
        show("built, but silent in Suricata", dict(hits).keys() - fired)
        show("near misses that fired in Suricata", (sid for sid, _ in misses & theirs))
        purposes = {place: f"the hit of {sid}" for sid, place in hits}
        purposes |= {place: f"the near miss of {sid}" for sid, place in misses}
        for name, found in (("Suricata", theirs - ours), ("minke", ours - theirs)):
            for sid, place in dict(sorted(found)).items():
                print(f"only {name}: {sid} on {purposes.get(place, 'a connection')}, {place}")
    return fired_share, agreed_share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minke")
    parser.add_argument("rules", type=Path, help="a folder of rule files")
    parser.add_argument("fired", type=float, help="the least percentage of sids that must fire in Suricata")
    parser.add_argument("agreed", type=float, help="the least percentage of sids on which the engines must agree")
    parser.add_argument("--seed", default="0")
    parser.add_argument("--keep", type=Path, help="leave the capture, the manifest and the logs in this folder")
    parser.add_argument("-v", "--verbose", action="store_true", help="show a connection for each disagreement")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = args.keep or Path(temporary)
        work.mkdir(parents=True, exist_ok=True)
        rules, capture, listing = work / "all.rules", work / "rules.pcap", work / "manifest.jsonl"
        rules.write_bytes(b"\n".join(path.read_bytes() for path in sorted(args.rules.glob("*.rules"))))
        flags = ["--manifest", listing, "--seed", args.seed, "-c", SETTINGS]
        print(execute(args.minke, "generate", "rules", rules, "-w", capture, *flags), end="")
        manifest = [json.loads(line) for line in listing.read_text().splitlines()]
        ours = alerts(args.minke, capture, rules, work / "minke")
        theirs = alerts("suricata", capture, rules, work / "suricata")
    fired, agreed = compare(manifest, ours, theirs, args.verbose)
    sys.exit(fired < args.fired or agreed < args.agreed)


if __name__ == "__main__":
    main()
