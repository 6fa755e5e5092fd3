#!/usr/bin/env python3
"""Checks `minke top` on floods of sources: talkers.py MINKE"""

import json
import os
import random
import struct
import subprocess
import sys
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
# Raw IPv4 of an experimental protocol. It has no flows, so only the sketches could grow.
RECORD = struct.pack("<IIII", 1, 0, 20, 20) + struct.pack(">BBHIBBHII", 0x45, 0, 20, 0, 64, 253, 0, 0, 0xC0000201)
SOURCE_OFFSET = 28
FIRST_SOURCE = 11 << 24


def records(sources: Sequence[int]) -> bytearray:
    packed, words = bytearray(RECORD * len(sources)), array("I", sources).tobytes()
    for nth in range(4):
        packed[SOURCE_OFFSET + nth :: len(RECORD)] = words[3 - nth :: 4]
    return packed


def top(minke: str, pieces: Iterable[Sequence[int]]) -> tuple[list[dict[str, Any]], int]:
    """The top ten, and the most memory that was in use after any piece, in KiB."""
    command = [minke, "top", "-r", "-", "--by", "src-ip", "--json", "--set", "talkers.memory=1mb"]
    with subprocess.Popen([*command, "--set", "threading.threads=2"], stdin=-1, stdout=-1) as process:
        assert process.stdin and process.stdout
        process.stdin.write(PCAP_HEADER)
        peak = 0
        for sources in pieces:
            process.stdin.write(records(sources))
            with open(f"/proc/{process.pid}/statm") as sizes:
                peak = max(peak, int(sizes.read().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024)
        process.stdin.close()
        return json.load(process.stdout), peak


def check_zipf(minke: str) -> None:
    generator, everyone = random.Random(1), range(FIRST_SOURCE, FIRST_SOURCE + 1_000_000)
    weights = list(accumulate(1 / rank for rank in range(1, len(everyone) + 1)))
    sources = [*everyone, *generator.choices(everyone, cum_weights=weights, k=2_000_000)]
    generator.shuffle(sources)
    truth = {".".join(map(str, key.to_bytes(4))): count for key, count in Counter(sources).most_common(10)}
    listed, _ = top(minke, [sources])
    assert {talker["key"] for talker in listed} == set(truth), listed
    errors = [talker["packets"] / truth[talker["key"]] - 1 for talker in listed]
    print(f"A million sources: the true top ten, at most {max(errors):.4%} too high")
    assert 0 <= min(errors) and max(errors) <= 0.01


def check_memory(minke: str) -> None:
    piece = 100_000
    _, few = top(minke, ([FIRST_SOURCE + nth % 100 for nth in range(piece)] for _ in range(100)))
    _, many = top(minke, (range(FIRST_SOURCE + nth * piece, FIRST_SOURCE + (nth + 1) * piece) for nth in range(100)))
    print(f"Ten million packets take {few:,} KiB from 100 sources, and {many:,} KiB from ten million")
    # One byte for each source would be more than this.
    assert many < few + 8 * 1024


if __name__ == "__main__":
    check_zipf(sys.argv[1])
    check_memory(sys.argv[1])
