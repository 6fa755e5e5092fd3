"""A passive sensor sees what a file would show."""

import signal
import subprocess
import unittest
from collections import Counter
from collections.abc import Sequence

from lab import MINKE, SHARED, Lab, Record, Sensor, frames_in, records_in, udp_frame, write_frames

METHODS = (["--af-packet=left"], ["--af-xdp=left"])
RULE = 'alert udp any any -> any any (content:"whale"; sid:1;)'


def tally(alerts: Sequence[Record]) -> Counter[tuple[object, ...]]:
    ends = ("src_ip", "src_port", "dest_ip", "dest_port")
    return Counter((alert["alert"]["signature_id"], *map(alert.get, ends)) for alert in alerts)


class Capture(unittest.TestCase):
    def test_a_replayed_capture_gives_the_alerts_of_the_file(self) -> None:
        for flags in (*METHODS, ["-i", "left", "--set=af-packet.0.interface=default", "--set=af-packet.0.threads=3"]):
            with self.subTest(flags), Lab() as lab:
                whole, rules = lab.folder / "whole.pcap", ["-S", str(SHARED / "rules" / "et-open")]
                lab.client.run(SHARED / "bin" / "mktrace", "replay", SHARED / "traffic" / "mixed", whole, "--mb", 25)
                frames = [frame for _, _, frame in frames_in(whole) if len(frame) <= 1514]
                capture, canaries = write_frames(whole, frames), SHARED / "traffic" / "canaries.rules"
                lab.middle.run(MINKE, "-r", capture, "-S", canaries, *rules, "-l", "file")
                expected = tally(records_in(lab.folder / "file" / "eve.json", "alert"))

                sensor = Sensor(lab, canaries, *rules, *flags)
                lab.client.replay(capture, "--pps=15000")
                sensor.stop()
                self.assertEqual(sensor.records("stats")[-1]["stats"]["decoder"]["pkts"], len(frames))
                self.assertGreater(len(expected), 100)
                self.assertEqual(tally(sensor.records()), expected)

    def test_several_interfaces_tags_and_filters(self) -> None:
        for method in ("af-packet", "af-xdp"):
            with self.subTest(method), Lab() as lab:
                sensor = Sensor(lab, RULE, f"--{method}=left", f"--{method}=right", "not", "port", 53)
                frames = [udp_frame(b"whale", 53), udp_frame(b"whale", vlan=42)]
                lab.client.replay(write_frames(lab.folder / "left.pcap", frames))
                lab.server.replay(write_frames(lab.folder / "right.pcap", [udp_frame(b"whale")]))
                sensor.stop()
                for kind in ("alert", "flow"):
                    seen = sorted((record["in_iface"], record.get("vlan")) for record in sensor.records(kind))
                    self.assertEqual(seen, [("left", [42]), ("right", None)])
                self.assertIn("1 packet did not pass the filter", sensor.messages())

    def test_kernel_drops_are_in_the_ledger(self) -> None:
        for method in ("af-packet", "af-xdp"):
            with self.subTest(method), Lab() as lab:
                ring = [f"--set={method}.0.interface=left", f"--set={method}.0.ring-size=256"]
                sensor = Sensor(lab, RULE, f"--{method}", *ring)
                sensor.process.send_signal(signal.SIGSTOP)
                lab.client.replay(write_frames(lab.folder / "burst.pcap", [udp_frame(b"x")] * 1000), "--pps=10000")
                sensor.process.send_signal(signal.SIGCONT)
                sensor.stop()
                stats = sensor.records("stats")[-1]["stats"]
                self.assertEqual(stats["capture"]["kernel_packets"], 1000)
                self.assertEqual((stats["decoder"]["pkts"], stats["capture"]["kernel_drops"]), (256, 744))
                self.assertIn("744 packets got dropped by the kernel", sensor.messages())

    def test_a_link_that_comes_back_is_picked_up(self) -> None:
        for flags in METHODS:
            with self.subTest(flags), Lab() as lab:
                sensor = Sensor(lab, RULE, *flags)
                lab.middle.shell("ip link set left down")
                sensor.says("left is down")
                lab.middle.shell("ip link set left up")
                sensor.says("left is up again")
                lab.client.replay(write_frames(lab.folder / "one.pcap", [udp_frame(b"whale")]))
                sensor.stop()
                self.assertEqual(sensor.sids(), [1])

    def test_an_interface_that_is_made_anew_is_followed_or_reported(self) -> None:
        for flags in METHODS:
            with self.subTest(flags), Lab() as lab:
                sensor = Sensor(lab, RULE, "--threads=2", *flags)
                lab.middle.shell("ip link delete left")
                sensor.says("left is down")
                lab.wire("left", lab.client, "10.1.0.1")
                if flags == METHODS[1]:
                    self.assertEqual(sensor.process.wait(30), 1)
                    self.assertIn("was replaced by another of that name", sensor.messages())
                    continue
                sensor.says("left is up again")
                lab.client.replay(write_frames(lab.folder / "one.pcap", [udp_frame(b"whale")]))
                sensor.stop()
                self.assertEqual(sensor.sids(), [1])

    def test_frames_larger_than_a_slot_are_whole(self) -> None:
        with Lab() as lab:
            lab.client.shell("ip link set eth0 mtu 60000")
            lab.middle.shell("ip link set left mtu 60000")
            sensor = Sensor(lab, RULE, "-i", "left")
            frames = [udp_frame(b"." * size + b"whale") for size in (50_000, 10, 3000)]
            lab.client.replay(write_frames(lab.folder / "large.pcap", frames))
            sensor.stop()
            self.assertEqual(sensor.sids(), [1, 1, 1])

    def test_packets_of_alerts_are_kept(self) -> None:
        with Lab() as lab:
            keys = ["--set=outputs.2.pcap-log.enabled=yes", "--set=outputs.2.pcap-log.conditional=alerts"]
            sensor, frames = Sensor(lab, RULE, "-i", "left", *keys), [udp_frame(b"krill"), udp_frame(b"whale")]
            lab.client.replay(write_frames(lab.folder / "two.pcap", frames))
            sensor.stop()
            kept = lab.folder / "logs" / "log.pcap"
            self.assertEqual([frame for _, _, frame in frames_in(kept)], frames[1:])
            self.assertIn(
                "10.1.0.2.4000", subprocess.run(["tcpdump", "-nr", kept], capture_output=True, text=True).stdout
            )

    def test_errors_name_their_remedy(self) -> None:
        bare = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]
        cases: list[tuple[list[str], list[str], str]] = [
            ([], ["-i", "nowhere"], "there is no interface `nowhere`: `ip link` lists them"),
            ([], ["-i", "left", "port", "whale"], "cannot use the filter `port whale`"),
            ([], ["-i", "left", "-D", "-l", "/proc/none"], "/proc/none"),
            (bare, ["-i", "left"], "CAP_NET_RAW"),
            (bare, ["--af-xdp=left"], "CAP_BPF"),
            (bare, ["-q", "0"], "CAP_NET_ADMIN"),
        ]
        with Lab() as lab:
            for wrapper, flags, message in cases:
                done = lab.middle.attempt(*wrapper, MINKE, *flags)
                self.assertEqual(done.returncode, 1, flags)
                self.assertIn(message, done.stderr.decode())
