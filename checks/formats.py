#!/usr/bin/env python3
"""Reads every capture that a folder's expected.tsv lists, and compares the packet counts."""

import argparse
import csv
import os
import sys
from pathlib import Path

from engines import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minke")
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    with (args.folder / "expected.tsv").open() as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    wrong = 0
    for row in rows:
        packets = run(args.minke, args.folder / row["file"], Path(os.devnull))[-1]["stats"]["decoder"]["pkts"]
        if packets != int(row["packets"]):
            wrong += 1
            print(f"{row['file']}: {packets} packets, and not {row['packets']}")
    print(f"{len(rows) - wrong} of {len(rows)} captures have the expected packet count")
    sys.exit(wrong > 0 or not rows)


if __name__ == "__main__":
    main()
