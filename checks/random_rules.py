#!/usr/bin/env python3
"""Runs random payload rules over random datagrams in minke and in Suricata, and compares each verdict."""

import argparse
import itertools
import random
import struct
import sys
import tempfile
from pathlib import Path

from engines import run

ALPHABET = b"aaabbA112 \x00\x01\x02\x03"
FIRST_PORT = 20000
# Suricata stops at 15 alerts on a packet, so no port gets more rules than that.
RULES_PER_PORT = 15


def some(rng: random.Random, *options: tuple[float, str]) -> str:
    """Each option, with its probability."""
    return "".join(text for probability, text in options if rng.random() < probability)


def content(rng: random.Random, has_cursor: bool) -> str:
    literal = bytes(rng.choices(ALPHABET, k=rng.choice([1, 1, 1, 2])))
    skip, reach = ("distance", "within") if has_cursor and rng.random() < 0.8 else ("offset", "depth")
    lowest = -3 if skip == "distance" else 0
    if rng.random() < 0.15:
        # After an absolute negated content, Suricata no longer retries the contents before it, and minke does.
        place = f"distance:{rng.randint(-3, 4)};" if has_cursor else some(rng, (0.5, f"offset:{rng.randint(0, 4)};"))
        limit = f"{'within' if has_cursor else 'depth'}:{len(literal) + rng.randint(0, 6)};"
        return f'content:!"|{literal.hex()}|";{place}{some(rng, (0.5, limit))}'
    return f'content:"|{literal.hex()}|";' + some(
        rng,
        (0.2, "nocase;"),
        (0.5, f"{skip}:{rng.randint(lowest, 4)};"),
        (0.5, f"{reach}:{len(literal) + rng.randint(0, 6)};"),
    )


def other_step(rng: random.Random, has_cursor: bool) -> str:
    is_relative = has_cursor and rng.random() < 0.8
    relative = ",relative" * is_relative
    offset = rng.randint(-2 if is_relative else 0, 4)
    operator = rng.choice(["=", "!=", "<", ">", "<=", ">=", "&", "!&", "^"])
    encoding = some(rng, (0.3, rng.choice([",little", ",string,dec", ",string,hex"])))
    pattern = rng.choice(["^a", "a+b", r"^\d", "b$", r"[ab]{2}", r"(.)\1", r"a(?!b)", r"\s.", "^.{0,2}A"])
    return rng.choice(
        [
            f"isdataat:{some(rng, (0.4, '!'))}{rng.randint(1, 9)}{relative};",
            f"byte_test:{rng.randint(1, 2)},{operator},{rng.choice([1, 2, 3, 11, 97])},{offset}{relative}{encoding};",
            f"byte_jump:1,{offset}{relative}{some(rng, (0.3, ',string,dec'), (0.2, ',align'), (0.2, ',multiplier 2'))}"
            f"{some(rng, (0.15, ',from_beginning'), (0.3, f',post_offset {rng.randint(0, 2)}'))};",
            f'pcre:{some(rng, (0.2, "!"))}"/{pattern}/{"R" * is_relative}{some(rng, (0.3, "i"))}";',
        ]
    )


def options(rng: random.Random) -> str:
    steps: list[str] = []
    for _ in range(rng.randint(1, 4)):
        has_cursor = any(step.startswith('content:"') for step in steps)
        steps.append((content if rng.random() < 0.6 else other_step)(rng, has_cursor))
    return " ".join(steps)


def port_of(sid: int) -> int:
    return FIRST_PORT + sid // RULES_PER_PORT


def capture(payloads: list[bytes], ports: set[int]) -> bytes:
    """A pcap of raw IPv4 datagrams: each payload, from a source port of its own, to each port."""
    records = [struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)]
    for (index, payload), port in itertools.product(enumerate(payloads), sorted(ports)):
        udp = struct.pack("!HHHH", FIRST_PORT + index, port, 8 + len(payload), 0) + payload
        packet = struct.pack("!BBHIBBHII", 0x45, 0, 20 + len(udp), 0, 64, 17, 0, 0x0A000001, 0xC0000201) + udp
        records.append(struct.pack("<IIII", 1_700_000_000, index, len(packet), len(packet)) + packet)
    return b"".join(records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minke")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rules", type=int, default=1500)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    rules = {sid: options(rng) for sid in range(1, args.rules + 1)}
    payloads = [bytes(rng.choices(ALPHABET, k=rng.randint(1, 16))) for _ in range(60)]
    with tempfile.TemporaryDirectory() as work:
        rule_file, pcap = Path(work, "random.rules"), Path(work, "random.pcap")
        lines = (f"alert udp any any -> any {port_of(sid)} ({rules[sid]} sid:{sid};)\n" for sid in rules)
        rule_file.write_text("".join(lines))
        pcap.write_bytes(capture(payloads, {port_of(sid) for sid in rules}))
        ours, theirs = (
            {(log["alert"]["signature_id"], log["src_port"] - FIRST_PORT) for log in logs if "alert" in log}
            for logs in (run(engine, pcap, rule_file) for engine in (args.minke, "suricata"))
        )
    for label, verdicts in (("missed", theirs - ours), ("extra", ours - theirs)):
        for sid, index in sorted(dict(verdicts).items(), key=lambda verdict: len(rules[verdict[0]]))[:15]:
            print(label, rules[sid], payloads[index])
    print(f"{len(theirs)} alerts from Suricata: {len(theirs - ours)} missed, {len(ours - theirs)} extra")
    sys.exit(not theirs or ours != theirs)


if __name__ == "__main__":
    main()
