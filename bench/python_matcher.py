"""Times `minke.Matcher` beside its rivals in Python: python_matcher.py PATTERNS PAYLOAD

It needs minke, pyahocorasick, ahocorasick-rs and hyperscan. Each lists every occurrence. Two of them cannot ignore case
pattern by pattern, so for all the patterns are exact.
"""

import re
import sys
import time
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Any

import ahocorasick
import ahocorasick_rs
import hyperscan
import minke

ROUNDS = 5
Search = Callable[[Any], Sized]


def read_patterns(path: Path) -> list[bytes]:
    """Those of a file for `minke scan --contents`, each once."""

    def decode(found: re.Match[bytes]) -> bytes:
        return found[1] or bytes.fromhex(found[2].decode())

    lines = (line[1 : line.rindex(b'"')] for line in path.read_bytes().splitlines() if line.startswith(b'"'))
    return sorted({re.sub(rb"\\(.)|\|([^|]*)\|", decode, line) for line in lines})


def with_pyahocorasick(patterns: list[bytes]) -> Search:
    automaton = ahocorasick.Automaton()
    for nth, pattern in enumerate(patterns):
        automaton.add_word(pattern.decode("latin-1"), nth)
    automaton.make_automaton()
    return lambda text: list(automaton.iter(text))


def with_ahocorasick_rs(patterns: list[bytes]) -> Search:
    automaton = ahocorasick_rs.BytesAhoCorasick(patterns, implementation=ahocorasick_rs.Implementation.DFA)
    return lambda data: automaton.find_matches_as_indexes(data, overlapping=True)


def with_hyperscan(patterns: list[bytes]) -> Search:
    database = hyperscan.Database()
    database.compile(
        [b"".join(b"\\x%02x" % byte for byte in pattern) for pattern in patterns], list(range(len(patterns)))
    )

    def search(data: bytes) -> Sized:
        found: list[tuple[int, int]] = []
        database.scan(data, match_event_handler=lambda nth, _start, end, _flags, _context: found.append((nth, end)))
        return found

    return search


def main() -> None:
    patterns, payload = read_patterns(Path(sys.argv[1])), Path(sys.argv[2]).read_bytes()
    searches: dict[str, Search] = {
        "minke": minke.Matcher(patterns).find_all,
        "hyperscan": with_hyperscan(patterns),
        "ahocorasick-rs": with_ahocorasick_rs(patterns),
        "pyahocorasick": with_pyahocorasick(patterns),
    }
    print("| MB/s |", " | ".join(searches), "|\n|---|" + "--:|" * len(searches))
    for size in (1460, 1 << 16, len(payload)):
        blocks = [payload[start : start + size] for start in range(0, len(payload), size)]
        # pyahocorasick takes only text, and is not charged for decoding.
        texts, best, counts = [block.decode("latin-1") for block in blocks], dict.fromkeys(searches, 0.0), set()
        for name, search in list(searches.items()) * ROUNDS:
            started = time.perf_counter()
            counts.add(sum(map(len, map(search, texts if name == "pyahocorasick" else blocks))))
            best[name] = max(best[name], len(payload) / 1e6 / (time.perf_counter() - started))
        assert len(counts) == 1, f"they disagree: {counts}"
        print(f"| Blocks of {size:,} bytes |", " | ".join(f"{speed:.0f}" for speed in best.values()), "|")


if __name__ == "__main__":
    main()
