"""The installed package. Run it from another folder, so that the sources beside it are not imported."""

import array
import mmap
import pickle
import random
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
import unittest
from pathlib import Path

import minke

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE, BUILT_IN = ROOT / "examples" / "example.pcap", ROOT / "crates" / "minke" / "rules" / "built-in.rules"


def sids(rules, capture=EXAMPLE):
    return sorted(record["alert"]["signature_id"] for record in minke.inspect(capture, rules, only_alerts=True))


class Matching(unittest.TestCase):
    def test_it_finds_what_a_plain_search_does_before_and_after_pickling(self):
        generator = random.Random(1)
        patterns = [bytes(generator.choices(b"abAB", k=generator.randint(1, 6))) for _ in range(30)]
        flags, data = [nth % 2 == 0 for nth in range(30)], bytes(generator.choices(b"abAB", k=500))
        expected = sorted(
            (start, start + len(pattern), nth)
            for nth, pattern in enumerate(patterns)
            for start in range(len(data))
            if (data.lower().startswith(pattern.lower(), start) if flags[nth] else data.startswith(pattern, start))
        )
        built = minke.Matcher(patterns, flags)
        for matcher in (built, pickle.loads(pickle.dumps(built))):
            self.assertEqual(matcher.find_all(data), expected)
            self.assertEqual(matcher.find_patterns(data), sorted({nth for _, _, nth in expected}))
            self.assertEqual(
                (matcher.count(data), matcher.is_match(b""), list(matcher)), (len(expected), False, patterns)
            )

    def test_any_bytes_will_do(self):
        matcher, mapped = minke.Matcher.from_phrases(b"# fish\n Krill \n"), mmap.mmap(-1, 8)
        mapped.write(b"..krill.")
        for data in (bytearray(mapped), memoryview(b"x..krill")[1:], array.array("I", mapped[:]), mapped):
            self.assertEqual(matcher.find_all(data), [(2, 7, 0)])
        self.assertEqual(minke.Matcher(["é"]).find_all("café".encode()), [(3, 5, 0)])

    def test_a_search_copies_nothing_and_lets_other_threads_run(self):
        matcher, data, counts = minke.Matcher([b"\0"]), bytearray(5_000_000), []
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)
        searcher = threading.Thread(target=lambda: counts.append(matcher.count(data)))
        tracemalloc.start()
        searcher.start()
        time.sleep(0.001)
        self.assertEqual(counts, [])
        self.assertRaises(BufferError, data.clear)
        searcher.join()
        self.assertTrue(counts == [len(data)] and tracemalloc.get_traced_memory()[1] < len(data))
        tracemalloc.stop()

    def test_bad_input_names_its_cause(self):
        matcher = minke.Matcher([b"a"])
        for call, kind, words in (
            (lambda: minke.Matcher([b"a", b""]), ValueError, "pattern 1 is empty"),
            (lambda: minke.Matcher("whale"), TypeError, "in a list"),
            (lambda: minke.Matcher([None]), TypeError, "bytes-like"),
            (lambda: minke.Matcher([b"a"], [True, True]), ValueError, "one flag for each"),
            (lambda: matcher.count("text"), TypeError, "bytes-like"),
            (lambda: matcher.count(memoryview(b"abcd")[::2]), ValueError, "contiguous"),
        ):
            self.assertRaisesRegex(kind, words, call)


class Inspecting(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_rules_serve_many_runs_and_outlive_their_files_in_a_pickle(self):
        (self.folder / "copy.rules").write_bytes(BUILT_IN.read_bytes())
        rules = minke.Rules(
            self.folder, text="alert tcp any any -> any $WEB_PORTS (flags:S; sid:1;)", variables={"WEB_PORTS": "443"}
        )
        (self.folder / "copy.rules").unlink()
        expected = [1, *sids(BUILT_IN)]
        self.assertEqual(
            [sorted(set(sids(each))) for each in (rules, rules, pickle.loads(pickle.dumps(rules)))], [expected] * 3
        )
        kinds = {record["event_type"] for record in minke.inspect(EXAMPLE, rules, threads=2)}
        self.assertTrue(len(expected) == 8 and kinds >= {"alert", "http", "flow", "stats"})

    def test_format_1_of_the_pickle_loads(self):
        rules = minke.Rules.__new__(minke.Rules)
        rules.__setstate__((1, [("a.rules", {"a.rules": b"alert ip any any -> any any (sid:1;)"})], "", {}, 1))
        self.assertEqual(set(sids(rules)), {1})

    def test_bad_input_names_its_cause(self):
        self.assertRaisesRegex(FileNotFoundError, "missing.pcap", minke.inspect, "missing.pcap", BUILT_IN)
        self.assertRaisesRegex(FileNotFoundError, "missing.rules", minke.Rules, "missing.rules")
        self.assertRaisesRegex(ValueError, "not a pcap", minke.inspect, BUILT_IN, BUILT_IN)
        self.assertRaisesRegex(ValueError, "HOME_NET", minke.Rules, BUILT_IN, variables={"HOME_NET": "home"})
        with self.assertWarnsRegex(UserWarning, "1 of the rules"):
            self.assertIn(
                "contnet", minke.Rules(text='alert ip any any -> any any (contnet:"a"; sid:1;)').diagnostics[0]
            )
        (self.folder / "cut.pcap").write_bytes(EXAMPLE.read_bytes()[:-9])
        self.assertWarnsRegex(UserWarning, "cut short", sids, BUILT_IN, self.folder / "cut.pcap")

    def test_the_example_hunts_on_a_local_dask_cluster(self):
        command = [sys.executable, ROOT / "examples" / "hunt.py", BUILT_IN, *[EXAMPLE] * 3]
        lines = subprocess.check_output(command, text=True, timeout=120).splitlines()
        self.assertEqual([line.split()[0] for line in lines], ["3"] * 7)


if __name__ == "__main__":
    unittest.main()
