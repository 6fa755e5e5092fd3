"""`minke fleet` and EVE through a real broker. minke must be built with `--features kafka`."""

import json
import re
import struct
import subprocess
import time
import unittest
from collections.abc import Iterator
from pathlib import Path

from broker import PASSWORD, PLAIN, SECURE, Broker
from lab import CLIENT, MINKE, ROOT, SHARED, Lab, Record, Word, frames_in, udp_frame, until, write_frames

RULES = [SHARED / "rules" / "et-open", SHARED / "traffic" / "canaries.rules"]
SPANS_FLOWS = re.compile(r"\b(threshold|detection_filter|xbits|hostbits|dataset|tag) *:")
EXAMPLE = ROOT / "examples" / "example.pcap"


def to_topic(name: str, topic: str, brokers: str = PLAIN) -> list[Word]:
    keys = ("0.fast.enabled=no", "1.eve-log.filetype=kafka", f"1.eve-log.topic={topic}")
    return [
        "-l",
        name,
        f"--set=sensor-name={name}",
        f"--set=kafka.brokers={brokers}",
        *(f"--set=outputs.{key}" for key in keys),
    ]


def sids_that_span_flows() -> set[int]:
    lines = (line for path in [*RULES[0].glob("*.rules"), RULES[1]] for line in path.read_text().splitlines())
    return {int(sid) for line in lines if SPANS_FLOWS.search(line) for sid in re.findall(r"\bsid *: *(\d+)", line)}


def fragments(port: int) -> Iterator[bytes]:
    """Two that hold a word between them, the second first, after a whole datagram that their rule needs too."""
    yield udp_frame(b"surfacing", port)
    whole = udp_frame(b"....humpback whale", port)
    for offset, piece, more in ((16, whole[50:], 0), (0, whole[34:50], 0x2000)):
        yield whole[:16] + struct.pack(">HHH", 20 + len(piece), port, more | offset // 8) + whole[22:34] + piece


class Fleet(unittest.TestCase):
    lab: Lab
    broker: Broker

    @classmethod
    def setUpClass(cls) -> None:
        cls.lab = cls.enterClassContext(Lab())
        cls.broker = Broker(cls.lab)

    def start(self, name: str, *words: Word) -> subprocess.Popen[bytes]:
        process = self.lab.middle.start(MINKE, *words, log=f"{name}.log")
        self.addCleanup(process.kill)
        return process

    def said(self, name: str) -> str:
        return (self.lab.folder / f"{name}.log").read_text()

    def says(self, name: str, text: str) -> None:
        until(lambda: text in self.said(name), f"{name} to say {text!r}")

    def ids(self, topic: str, kind: str) -> dict[str, Record]:
        return {record["record_id"]: record for record in self.broker.records(topic) if record["event_type"] == kind}

    def mixed_trace(self) -> Path:
        trace = self.lab.folder / "mixed.pcap"
        self.lab.middle.run(SHARED / "bin" / "mktrace", "replay", SHARED / "traffic" / "mixed", trace, "--mb", 25)
        *_, (seconds, _, _) = frames_in(trace)
        with trace.open("ab") as file:
            for frame in (frame for port in range(7000, 7040) for frame in fragments(port)):
                file.write(struct.pack("<IIII", seconds, 0, len(frame), len(frame)) + frame)
        return trace

    def test_workers_give_one_processs_alerts_though_one_is_killed_and_the_broker_restarts(self) -> None:
        trace, stateful = self.mixed_trace(), sids_that_span_flows()
        own = """alert udp any any -> any any (content:"surfacing"; flowbits:set,up; noalert; sid:1;)
                 alert udp any any -> any any (content:"humpback"; flowbits:isset,up; sid:2;)"""
        rules = [word for path in (*RULES, self.lab.file("own.rules", own)) for word in ("-S", str(path))]
        self.lab.middle.run(MINKE, "-r", trace, *rules, *to_topic("alone", "expected"))

        def alerts(topic: str) -> set[str]:
            return {
                key
                for key, record in self.ids(topic, "alert").items()
                if record["alert"]["signature_id"] not in stateful
            }

        expected = alerts("expected")
        self.assertEqual(
            sum(record["alert"]["signature_id"] == 2 for record in self.ids("expected", "alert").values()), 40
        )
        self.broker.send("minke-packets", "not a parcel")
        workers = {name: self.start(name, "fleet", "work", *rules, *to_topic(name, "shared")) for name in "abc"}
        command = self.lab.middle.command([MINKE, "fleet", "ship", "-r", "-", "--brokers", PLAIN])
        shipper = self.lab.keep(subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL))
        assert shipper.stdin
        whole = trace.read_bytes()
        third = len(whole) // 3

        shipper.stdin.write(whole[:third])
        for name in workers:
            self.says(name, "Taking partition")
        time.sleep(3)
        workers.pop("a").kill()
        shipper.stdin.write(whole[third : 2 * third])
        replay = re.compile(r"with [1-9]\d* messages? to replay")
        before = len(replay.findall(self.said("b") + self.said("c")))
        until(lambda: len(replay.findall(self.said("b") + self.said("c"))) > before, "a takeover")
        self.broker.kill()
        shipper.stdin.write(whole[2 * third :])
        shipper.stdin.close()
        self.says("b", "trying again")
        self.broker.start()
        self.assertEqual(shipper.wait(90), 0)

        flows = self.ids("expected", "flow").keys()
        until(
            lambda: expected <= alerts("shared") and len(self.ids("shared", "flow")) >= len(flows), "every alert", 120
        )
        for process in workers.values():
            process.terminate()
        self.assertEqual([process.wait(30) for process in workers.values()], [0, 0])
        self.assertEqual(alerts("shared"), expected)
        self.assertEqual({record["host"] for record in self.broker.records("shared")}, set("abc"))
        self.assertIn("foreign or malformed", "".join(map(self.said, "abc")))
        repeats = sum(record["event_type"] == "alert" for record in self.broker.records("shared")) - len(
            self.ids("shared", "alert")
        )
        print(f"\n{len(expected):,} alerts through three workers, {repeats} of them repeated")

    def test_records_wait_in_the_spool_and_then_cross_tls_and_sasl(self) -> None:
        def inspect(password: str, capture: Path) -> str:
            keys = ("tls.ca-file=ca.pem", "sasl.mechanism=PLAIN", "sasl.username=minke", "sasl.password-file=password")
            self.lab.file("password", password + "\n")
            done = self.lab.middle.attempt(
                MINKE, "-r", capture, *to_topic("north", "secure", SECURE), *(f"--set=kafka.{key}" for key in keys)
            )
            self.assertEqual(done.returncode, 0, done.stderr)
            return done.stderr.decode()

        self.assertRegex(inspect("plankton", EXAMPLE), r"(?s)Authentication failed.*stay in the spool")
        self.assertEqual(self.broker.records("secure"), [])
        self.assertNotIn("warning", inspect(PASSWORD, write_frames(self.lab.folder / "empty.pcap", [])))
        self.assertEqual([alert["host"] for alert in self.ids("secure", "alert").values()], ["north"] * 7)

    def test_a_run_may_end_in_the_middle_of_a_tls_handshake(self) -> None:
        empty = write_frames(self.lab.folder / "empty.pcap", [])
        flags = (*to_topic("brief", "brief", SECURE), "--set=kafka.tls.ca-file=ca.pem", "--set=stats.enabled=no")
        endings = {self.lab.middle.attempt(MINKE, "-r", empty, *flags).returncode for _ in range(60)}
        self.assertEqual(endings, {0})

    def test_three_sensors_find_a_crossing_that_none_would_alone(self) -> None:
        host, sensors = self.lab.middle, {}
        capture = write_frames(self.lab.folder / "one.pcap", [udp_frame(b"hello")])
        self.start("watch", "fleet", "watch", "sum(decoder.udp)", "--threshold=500", "--brokers", PLAIN)
        for name in ("north", "south", "east"):
            host.shell(
                f"ip link add {name} type veth peer name to-{name}; ip link set {name} up; ip link set to-{name} up"
            )
            keys = (
                f"sensor-name={name}",
                f"kafka.brokers={PLAIN}",
                "fleet.enabled=yes",
                "fleet.interval-seconds=1",
                "talkers.window-seconds=3600",
            )
            sensors[name] = self.start(name, "-i", name, "--threads=1", *(f"--set={key}" for key in keys))
        self.says("watch", "Watching 3 sensors")
        self.broker.send("minke-fleet", "not a note")

        def load(name: str, seconds: int) -> subprocess.Popen[bytes]:
            return host.start(
                "tcpreplay", f"--intf1=to-{name}", "--timer=nano", "--pps=200", f"--loop={200 * seconds}", capture
            )

        def crossings() -> list[Record]:
            return [json.loads(line)["crossing"] for line in self.said("watch").splitlines() if line.startswith("{")]

        for process in [load("north", 3), load("south", 3)]:
            process.wait()
        self.assertEqual(crossings(), [])
        for process in [load(name, 5) for name in sensors]:
            process.wait()
        until(lambda: len(crossings()) == 2, "the way up and the way down")
        self.assertEqual(
            [(crossing["above"], crossing["sensors"]) for crossing in crossings()], [(True, 3), (False, 3)]
        )

        status = json.loads(host.run(MINKE, "fleet", "status", "--brokers", PLAIN, "--json", "--wait=2"))
        self.assertEqual(
            {sensor["name"]: sensor["packets"] for sensor in status["sensors"]},
            {"north": 1600, "south": 1600, "east": 1000},
        )
        self.assertEqual([(talker["key"], talker["packets"]) for talker in status["talkers"]], [(CLIENT, 4200)])
        sensors["east"].terminate()
        until(lambda: self.said("watch").endswith("Watching 2 sensors\n"), "a sensor to leave")
        self.assertIn("foreign or malformed", self.said("watch"))

    def test_an_interface_is_shipped(self) -> None:
        topics = [f"--brokers={PLAIN}", "--set=fleet.packet-topic=live", "--set=fleet.group=live"]
        shipper = self.start("tap", "fleet", "ship", "-i", "left", *topics)
        self.says("tap", "Shipping to 6 partitions")
        self.start("reader", "fleet", "work", *topics)
        self.lab.client.replay(EXAMPLE, "--pps=1000")
        self.says("reader", "Log4Shell")
        shipper.terminate()
        self.assertEqual(shipper.wait(30), 0)
