#!/usr/bin/env python3
"""Starts each target's corpus, from the examples and from any captures and rules in ../shared: seeds.py FOLDER"""

import gzip
import hashlib
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
SEPARATOR = b"\xfe\xedPK"
LONGEST = 8192


def frames(capture: bytes) -> Iterator[bytes]:
    at = 24
    while at + 16 <= min(len(capture), LONGEST):
        length = int.from_bytes(capture[at + 8 : at + 12], "little")
        yield capture[at + 16 : at + 16 + length]
        at += 16 + length


def seeds() -> Iterator[tuple[str, bytes]]:
    for path in SHARED.glob("traffic/formats/*"):
        yield "captures", path.read_bytes()[:2048]
    for path in [
        ROOT / "examples/example.pcap",
        *SHARED.glob("conformance/cases/*/*/*.pcap"),
        *SHARED.glob("traffic/[fm]*/*.pcap"),
    ]:
        with path.open("rb") as file:
            capture = file.read(2 * LONGEST)
        if capture.startswith(b"\xd4\xc3\xb2\xa1"):
            link = int.from_bytes(capture[20:22], "little")
            yield "packets", struct.pack(">HB", link, 1) + SEPARATOR.join(b"\0" + frame for frame in frames(capture))
    for path in [ROOT / "crates/minke/rules/built-in.rules", *SHARED.glob("conformance/cases/*/*/*.rules")]:
        yield from (("rules", line) for line in path.read_bytes().splitlines()[:3] if b"sid" in line)
    for path in [
        *ROOT.glob("packaging/*.yaml"),
        *ROOT.glob("checks/*.yaml"),
        *SHARED.glob("conformance/cases/*/*/*.yaml"),
    ]:
        yield "configuration", path.read_bytes()
    yield "captures", gzip.compress((ROOT / "examples/example.pcap").read_bytes()[:1000], mtime=0)
    # The manual names every key, and the fuzzer could not guess them.
    for line in (ROOT / "docs/configuration.md").read_text().splitlines():
        if line.startswith("| `"):
            yield "configuration", f"{line.split('`')[1].replace('*', '0')}: 1\n".encode()


if __name__ == "__main__":
    for target in (ROOT / "fuzz/inputs").iterdir():
        Path(sys.argv[1], target.name).mkdir(parents=True, exist_ok=True)
    for name, seed in seeds():
        Path(sys.argv[1], name, hashlib.sha1(seed).hexdigest()).write_bytes(seed[:LONGEST])
