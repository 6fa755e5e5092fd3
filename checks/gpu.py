#!/usr/bin/env python3
"""Checks offloading on the first OpenCL device, against the CPU: gpu.py MINKE SHARED [CAPTURE]..."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

KERNELS = ("aho-corasick", "pfac", "dfc", "hybrid")
FAULTS = {"build": "did not build", "memory": "cannot allocate memory", "lost:2": "cannot run a kernel"}


def run(*command: str | Path, status: int = 0, **variables: str) -> subprocess.CompletedProcess[bytes]:
    done = subprocess.run(command, capture_output=True, env=os.environ | variables)
    assert done.returncode == status, f"{command}:\n{done.stderr.decode()}"
    return done


def check_scans(minke: str, shared: Path, work: Path) -> None:
    run(shared / "bin" / "mktrace", "payload", shared / "traffic" / "web", work / "payload", "--mb", "2")
    sets = sorted((shared / "patterns").glob("*.txt"))
    assert len(sets) == 6
    for patterns in sets:
        scan: list[str | Path] = [minke, "scan", "--contents", patterns, work / "payload"]
        expected = run(*scan).stdout
        for kernel in KERNELS:
            done = run(*scan, "--device", "opencl", "--algorithm", kernel, "--set", "gpu.batch-size=300kb")
            assert done.stdout == expected and not done.stderr, (patterns, kernel, done.stderr)
        print(f"{patterns.name}: every kernel lists the same {len(expected.splitlines()):,} occurrences")
    done = run(*scan, "--device", "opencl", "--set", "gpu.test.fault=lost:1", "--set", "gpu.batch-size=300kb")
    assert done.stdout == expected and done.stderr.count(b"warning") == 1


def inspect(minke: str, shared: Path, capture: Path, *flags: str) -> tuple[list[bytes], dict[str, int], list[str]]:
    """The records but `stats`, the counters of offloading, and the warnings."""
    with tempfile.TemporaryDirectory() as logs:
        rules: list[str | Path] = ["-S", shared / "rules" / "et-open", "-S", shared / "traffic" / "canaries.rules"]
        said = run(minke, "-r", capture, *rules, "-l", logs, *flags).stderr.decode()
        *records, stats = Path(logs, "eve.json").read_bytes().splitlines()
    return (
        records,
        json.loads(stats)["stats"].get("gpu", {}),
        [line for line in said.splitlines() if "warning: the CPU" in line],
    )


def check_engine(minke: str, shared: Path, capture: Path) -> None:
    expected, _, _ = inspect(minke, shared, capture, "--gpu", "off")
    for threads, kernel in (("1", "hybrid"), ("3", "dfc")):
        flags = ["--gpu", "always", "--threads", threads, "--set", f"gpu.kernel={kernel}"]
        records, counts, warnings = inspect(minke, shared, capture, *flags)
        share = counts["bytes"] / (counts["bytes"] + counts["cpu_bytes"])
        print(f"{capture.name}, {kernel}: {share:.2%} of bytes on the device; {counts}")
        assert records == expected and share > 0.95 and not counts["fallbacks"] and not warnings
        # Only a capture with transactions has fields for regexes to screen.
        assert counts["regex_vetoes"] or not any(b'"event_type":"http"' in record for record in records)
    for fault, words in FAULTS.items():
        records, _, warnings = inspect(minke, shared, capture, "--gpu", "always", "--set", f"gpu.test.fault={fault}")
        assert records == expected and len(warnings) == 1 and words in warnings[0], (fault, warnings)


def check_choices(minke: str, shared: Path, work: Path) -> None:
    example: list[str | Path] = [minke, "-r", Path(__file__).parents[1] / "examples" / "example.pcap"]
    (work / "no-drivers").mkdir()
    nothing = {"OCL_ICD_VENDORS": str(work / "no-drivers")}
    assert b"there is no OpenCL device" in run(*example, "--gpu", "always", status=1, **nothing).stderr
    done = run(*example, "--gpu", "auto", status=0, **nothing)
    assert done.stdout == run(*example).stdout and done.stderr.count(b"warning") == 1
    if b"a CPU" in run(minke, "gpu", "list").stdout.splitlines()[0]:
        rules = ["-S", str(shared / "rules" / "et-open")]
        assert b"would slow matching down" in run(*example, *rules, "--gpu", "auto", "--set", "gpu.devices=0").stderr
    table = run(minke, "gpu", "bench", "--contents", shared / "patterns" / "community.txt", work / "payload").stdout
    assert all(table.count(f"| {kernel} |".encode()) == 4 for kernel in KERNELS)


def main() -> None:
    minke, shared, captures = sys.argv[1], Path(sys.argv[2]), list(map(Path, sys.argv[3:]))
    with tempfile.TemporaryDirectory() as work:
        if not captures:
            check_scans(minke, shared, Path(work))
            check_choices(minke, shared, Path(work))
        for capture in captures or [shared / "traffic" / "web"]:
            check_engine(minke, shared, capture)


if __name__ == "__main__":
    main()
