#!/usr/bin/env python3
"""Compares `minke scan --clamav` with clamscan, on made-up signatures and harmless files: clamav.py MINKE [SIGNATURES]

With a number of signatures, it also times both on one core.
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

generator = random.Random(1)
Verdicts = set[tuple[str, str]]


def joint() -> tuple[str, bytes, bytes]:
    """What may stand between two literals, bytes that fit it, and bytes that just do not."""
    one, other, noise = generator.randbytes(2), generator.randbytes(2), generator.randbytes
    least = generator.randint(1, 30)
    return generator.choice(
        [
            ("??", noise(1), noise(2)),
            (f"{one[0] >> 4:x}?", one[:1], bytes([one[0] ^ 0x10])),
            (f"?{one[0] & 15:x}", one[:1], bytes([one[0] ^ 1])),
            ("*", noise(300), noise(0)),
            (f"{{{least}}}", noise(least), noise(least + 1)),
            (f"{{-{least}}}", noise(least), noise(least + 1)),
            (f"{{{least}-}}", noise(least), noise(least - 1)),
            (f"{{{least}-{least + 200}}}", noise(least + 200), noise(least + 201)),
            (f"({one[:1].hex()}|{other[:1].hex()})", other[:1], bytes([other[0] ^ 1])),
            (f"({one.hex()}|{other.hex()}aa)", other + b"\xaa", other),
            (f"!({one.hex()}|{other.hex()})", noise(2), other),
            ("(W)", b"-", b"x"),
            ("(L)", b"\r\n", b" "),
        ]
    )


def made_up(name: str, joints: int) -> tuple[str, bytes, bytes]:
    """A signature, a file with it, and a near miss."""
    first = generator.randbytes(generator.randint(8, 24) if joints else generator.randint(24, 64))
    body, hit, miss, spoilt = first.hex(), first, first, generator.randrange(joints + 1)
    for nth in range(joints):
        (text, fits, fails), literal = joint(), generator.randbytes(generator.randint(4, 12))
        body, hit, miss = (
            body + text + literal.hex(),
            hit + fits + literal,
            miss + (fails if nth == spoilt else fits) + literal,
        )
    offset = generator.choice(["*"] * 6 + ["40", "30,10", f"EOF-{len(hit) + 40}"])
    margin = b"\0\xff" * 20
    return f"{name}:0:{offset}:{body}\n", margin + hit + margin, margin + b"\0" * (spoilt == joints) + miss + margin


def in_executable(program: bytes) -> str:
    """Signatures at and just beside the entry point and the sections of a 64-bit ELF file that is loaded at 0."""

    def field(at: int, size: int) -> int:
        return int.from_bytes(program[at : at + size], "little")

    starts = [field(field(0x28, 8) + 64 * nth + 24, 8) for nth in range(field(0x3C, 2))]
    places = [("EP", field(0x18, 8)), ("SL", starts[-1]), *((f"S{nth}", start) for nth, start in enumerate(starts))]
    lines = [f"{name}.{by}:6:{name}+{by}:{program[at + 2 : at + 18].hex()}\n" for name, at in places for by in (2, 3)]
    return "".join(
        [*lines, *(f"in{nth}:6:SE{nth}:{program[starts[-1] + 5 :][:12].hex()}\n" for nth in range(len(starts)))]
    )


def run(*command: str | Path) -> tuple[str, float, int]:
    """The output, the seconds and the most megabytes."""
    started = time.monotonic()
    with subprocess.Popen(
        ["taskset", "-c", str(max(os.sched_getaffinity(0))), *command], stdout=-1, text=True
    ) as process:
        assert process.stdout
        output, (_, status, usage) = process.stdout.read(), os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) in (0, 1), command
    return output, time.monotonic() - started, usage.ru_maxrss // 1024


def ours(database: Path, files: Path) -> tuple[Verdicts, float, int]:
    output, seconds, megabytes = run(sys.argv[1], "scan", "--clamav", database, "--json", files)
    return {(found["path"], found["signature"]) for found in map(json.loads, output.splitlines())}, seconds, megabytes


def theirs(database: Path, files: Path) -> tuple[Verdicts, float, int]:
    output, seconds, megabytes = run(
        "clamscan", "--allmatch", "--infected", "--no-summary", "--database", database, files
    )
    return set(re.findall(r"(?m)^(.*): (.*)\.UNOFFICIAL FOUND$", output)), seconds, megabytes


def main(work: Path) -> None:
    count = int(sys.argv[2]) if sys.argv[2:] else 0
    database, files, nothing = work / "made-up.ndb", work / "files", work / "nothing"
    files.mkdir()
    nothing.write_bytes(b"\0\xff" * 20)
    with database.open("w") as lines:
        for nth in range(count or 600):
            # In the large set, as in ClamAV's own, most signatures are plain.
            line, hit, miss = made_up(f"Made.Up-{nth}", generator.randint(1, 4) if nth < 500 or nth % 10 == 0 else 0)
            lines.write(line)
            if nth < 600:
                (files / f"{nth}-hit").write_bytes(hit)
                (files / f"{nth}-miss").write_bytes(miss)
        lines.write(in_executable(Path(shutil.copy("/bin/true", files)).read_bytes()))
    for nth in range(2 if count else 0):
        (files / f"noise-{nth}").write_bytes(b"\0\xff" * 20 + generator.randbytes(4_000_000))

    results = [
        (scan(database, files), min(scan(database, nothing)[1] for _ in range(3 if count else 1)))
        for scan in (ours, theirs)
    ]
    found, expected = (verdicts for (verdicts, _, _), _ in results)
    assert found == expected, f"only minke: {sorted(found - expected)}; only clamscan: {sorted(expected - found)}"
    assert 600 < len(found) < 1000
    print(f"Both give the same {len(found)} verdicts")
    if count:
        print("| | Loading, s | Loading and scanning, s | Memory, MB |\n|---|--:|--:|--:|")
        for name, ((_, seconds, megabytes), loading) in zip(("minke", "clamscan"), results, strict=True):
            print(f"| {name} | {loading:.2f} | {seconds:.2f} | {megabytes} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
