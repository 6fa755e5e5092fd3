#!/usr/bin/env python3
"""Checks that eve.json and fast.log are the same, byte for byte, for 1, 2 and 8 threads under each scheduler.

Usage: threads.py MINKE CAPTURE RULES...
"""

import hashlib
import itertools
import subprocess
import sys
import tempfile
from pathlib import Path


def digest_of_logs(command: list[str]) -> tuple[str, int]:
    """A digest of both logs without the `stats` record, and their number of lines."""
    digest, count = hashlib.sha256(), 0
    with tempfile.TemporaryDirectory() as logs:
        subprocess.run([*command, "-l", logs], check=True, capture_output=True)
        for name in ("eve.json", "fast.log"):
            with Path(logs, name).open("rb") as log:
                for line in log:
                    if b'"event_type":"stats"' not in line:
                        digest.update(line)
                        count += 1
    return digest.hexdigest(), count


def main() -> None:
    minke, capture, *rules = sys.argv[1:]
    command = [minke, "-r", capture, *(word for path in rules for word in ("-S", path))]
    expected = digest_of_logs([*command, "--threads", "1"])
    if expected[1] == 0:
        raise SystemExit(f"{capture} gave no records")
    for threads, scheduler in itertools.product(("2", "8"), ("hash", "flow", "optimistic")):
        if digest_of_logs([*command, "--threads", threads, "--scheduler", scheduler]) != expected:
            raise SystemExit(f"{capture}: {threads} threads under `{scheduler}` differ from one thread")
    print(f"{capture}: the same {expected[1]} lines for every number of threads and every scheduler")


if __name__ == "__main__":
    main()
