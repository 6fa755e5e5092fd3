#!/usr/bin/env python3
"""Compares how minke and Suricata settle each way that two segments or fragments can overlap: overlaps.py MINKE"""

import json
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

POLICIES = (
    "windows windows2k3 vista bsd bsd-right macos linux old-linux solaris old-solaris hpux10 hpux11 irix"
).split()
# The earlier piece covers blocks 3 to 5. Each of these is a later one's first block and the one after its last.
SHAPES = list(product((2, 3, 4), (5, 6, 7)))
BLOCK, BLOCKS = 8, 9
RULES = """alert tcp any any -> any any (content:"START"; content:"later..."; distance:27; within:8; content:"END"; sid:1;)
alert udp any any -> any any (content:"later..."; offset:24; depth:8; sid:2;)"""


def ip(source: str, destination: str, protocol: int, payload: bytes, number: int = 0, place: int = 0) -> bytes:
    header = struct.pack(">BBHHHBBH", 0x45, 0, 20 + len(payload), number, place, 64, protocol, 0)
    return header + socket.inet_aton(source) + socket.inet_aton(destination) + payload


def pieces(first: bytes, shape: tuple[int, int]) -> Iterator[tuple[int, bytes]]:
    """The offset and the bytes of each. Nothing can be delivered until the first block, which comes last."""
    yield 3 * BLOCK, b"earlier." * 3
    yield shape[0] * BLOCK, b"later..." * (shape[1] - shape[0])
    yield from (
        (block * BLOCK, b"-" * BLOCK)
        for block in range(1, BLOCKS - 1)
        if not min(3, shape[0]) <= block < max(6, shape[1])
    )
    yield (BLOCKS - 1) * BLOCK, b"END....."
    yield 0, first


def packets(host: str, port: int, shape: tuple[int, int]) -> Iterator[bytes]:
    def segment(is_client: bool, sequence: int, acknowledgement: int, flags: int, payload: bytes = b"") -> bytes:
        ports, ends = ((port, 9), ("192.0.2.1", host)) if is_client else ((9, port), (host, "192.0.2.1"))
        return ip(*ends, 6, struct.pack(">HHIIBBHI", *ports, sequence, acknowledgement, 0x50, flags, 9999, 0) + payload)

    yield from (segment(True, 99, 0, 2), segment(False, 499, 100, 18), segment(True, 100, 500, 16))
    yield from (segment(True, 100 + offset, 500, 24, data) for offset, data in pieces(b"START...", shape))
    yield segment(False, 500, 100 + BLOCK * BLOCKS, 24, b"thanks")
    for offset, data in pieces(struct.pack(">HHHH", port, 9, BLOCK * BLOCKS, 0), shape):
        yield ip("192.0.2.1", host, 17, data, port, offset // 8 | (0 if data.startswith(b"END") else 0x2000))


def later_wins(program: str, work: Path) -> dict[str, list[str]]:
    """For each policy, a digit for each shape, on TCP and on fragments."""
    logs = Path(tempfile.mkdtemp(dir=work))
    command = [
        program,
        "-r",
        "t.pcap",
        "-c",
        "t.yaml",
        "-S",
        "t.rules",
        "-k",
        "none",
        "-l",
        str(logs),
        "--runmode",
        "single",
    ]
    subprocess.run(command, cwd=work, check=True, capture_output=True)
    alerts = map(json.loads, (logs / "eve.json").read_text().splitlines())
    won = {(alert["dest_ip"], alert["src_port"], alert["alert"]["signature_id"]) for alert in alerts}
    return {
        policy: ["".join(str(int((f"10.{nth}.0.1", 1000 + shape, sid) in won)) for shape in range(9)) for sid in (1, 2)]
        for nth, policy in enumerate(POLICIES)
    }


def main(work: Path) -> None:
    hosts = {policy: [f"10.{nth}.0.0/16" if nth else "0.0.0.0/0"] for nth, policy in enumerate(POLICIES)}
    outputs = [{"eve-log": {"enabled": "yes", "filename": "eve.json", "types": ["alert"]}}]
    (work / "t.yaml").write_text(
        f"%YAML 1.1\n---\nhost-os-policy: {json.dumps(hosts)}\noutputs: {json.dumps(outputs)}\n"
    )
    (work / "t.rules").write_text(RULES)
    with (work / "t.pcap").open("wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101))
        for nth, (number, shape) in product(range(len(POLICIES)), enumerate(SHAPES)):
            for packet in packets(f"10.{nth}.0.1", 1000 + number, shape):
                file.write(struct.pack("<IIII", 1, 0, len(packet), len(packet)) + packet)
    ours, theirs = (later_wins(program, work) for program in (str(Path(sys.argv[1]).resolve()), "suricata"))
    for policy in POLICIES:
        print(f"{policy:12} minke {ours[policy]}  Suricata {theirs[policy]}")
    assert ours == theirs


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
