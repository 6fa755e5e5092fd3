#!/usr/bin/env python3
"""Fails unless at least a given share of a rule set loads."""

import argparse
import json
import subprocess
import sys


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minke")
    parser.add_argument("rules")
    parser.add_argument("percent", type=float)
    args = parser.parse_args()
    report = json.loads(subprocess.run([args.minke, "check", "--json", args.rules], stdout=subprocess.PIPE).stdout)
    total = report["loaded"] + report["refused"]
    share = 100 * report["loaded"] / total
    print(f"{args.rules}: {report['loaded']} of {total} rules load ({share:.2f}%)")
    if share < args.percent:
        sys.exit(f"that is below {args.percent}%")


if __name__ == "__main__":
    main()
