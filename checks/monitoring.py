#!/usr/bin/env python3
"""Prints the tables of docs/monitoring.md, and checks their floors: monitoring.py MINKE INTEL_LAB_CSV"""

import json
import subprocess
import sys
from typing import Any

THRESHOLDS = (0.5, 1, 2, 3)
FLOORS = {"safe-zone": 30, "ball": 20, "box": 20}
# The papers' duty cycles in %, when sending all and when monitoring: tables 6.2, 7.2 and 7.3 of Stylianopoulos's thesis.
NETWORKS = [
    ("flooding --check-rate 8", 2, 8.44, 2.68),
    ("flooding --check-rate 12", 2, 7.73, 2.57),
    ("flooding --check-rate 24", 2, 6.88, 3.11),
    ("flooding --check-rate 64", 2, 9.11, 6.18),
    ("crystal", 2, 1.22, 0.44),
    ("crystal", 0.5, 1.24, 0.54),
    ("arctium --aggregation 1", 0.5, 0.97, 0.49),
    ("arctium --aggregation 2", 0.5, 0.90, 0.48),
    ("arctium --aggregation 4", 0.5, 0.93, 0.50),
]


def replay(flags: str) -> dict[str, Any]:
    command = [sys.argv[1], "monitor", "replay", sys.argv[2], "--function", "variance", "--json", *flags.split()]
    figures: dict[str, Any] = json.loads(subprocess.check_output(command))
    return figures


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|")


def main() -> None:
    row("Variance threshold", *map(str, THRESHOLDS))
    print("|---|" + "--:|" * len(THRESHOLDS))
    for method, floor in FLOORS.items():
        runs = [replay(f"--threshold {threshold} --method {method}") for threshold in THRESHOLDS]
        savings = [run["readings"] / run["updates"] for run in runs]
        row(f"`{method}`", *(f"{saving:.1f}" for saving in savings))
        assert min(savings) >= floor and not any(run["wrong_epochs"] for run in runs)

    print()
    row(
        "`--network`",
        "Threshold",
        "Sending all",
        "The paper",
        "Monitoring",
        "The paper",
        "Ratio",
        "The paper",
        "Loss, %",
        "Latency, s",
        "Out of sync, s",
        "To detect, s",
    )
    print("|---|" + "--:|" * 11)
    for network, threshold, their_all, their_own in NETWORKS:
        run = replay(f"--threshold {threshold} --network {network}")
        everything, own = 100 * run["baseline"]["duty_cycle"], 100 * run["duty_cycle"]
        times = (run[f"{name}_seconds"] for name in ("latency", "out_of_sync", "detection"))
        row(
            f"`{network}`",
            str(threshold),
            everything,
            their_all,
            own,
            their_own,
            everything / own,
            their_all / their_own,
            100 * run["loss"],
            *times,
        )
        assert own < everything


if __name__ == "__main__":
    main()
