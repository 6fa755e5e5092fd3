"""curl and a web server, with a sensor between them."""

import random
import signal
import sys
import unittest
from pathlib import Path

from lab import SERVER, Lab, Sensor, Word, udp_frame, until, write_frames

METHODS = ("af-packet", "af-xdp", "nfqueue")
HOST: list[Word] = [sys.executable, Path(__file__).resolve().with_name("host.py")]
END = " HTTP/1.0\r\n\r\n"
RULES = """
drop http any any -> any any (http.uri; content:"/forbidden"; sid:1;)
drop tcp any any -> any any (flow:to_server; content:"harpoon"; sid:2;)
reject http any any -> any any (http.uri; content:"/refused"; sid:3;)
pass http any any -> any any (http.uri; content:"/forbidden/allowed"; sid:4;)
reject udp any any -> any any (content:"refused"; sid:5;)
alert http any any -> any any (http.response_body; content:"end of the file"; sid:6;)
"""


def serve(lab: Lab) -> Path:
    """Starts a web server, and gives its log of requests."""
    lab.server.start(sys.executable, "-u", "-c", WEB_SERVER, log="requests")
    until(lambda: ":80 " in lab.server.run("ss", "-ltn"), "the web server")
    return lab.folder / "requests"


# The usual server would first ask DNS for its own name.
WEB_SERVER = f"""
import http.server, socketserver
socketserver.ThreadingTCPServer(("{SERVER}", 80), http.server.SimpleHTTPRequestHandler).serve_forever()
"""


def send(lab: Lab, *pieces: str) -> str:
    return lab.client.run(*HOST, "send", *pieces).strip()


class Inline(unittest.TestCase):
    def test_forbidden_requests_are_blocked_and_others_are_unchanged(self) -> None:
        for method in METHODS:
            with self.subTest(method), Lab() as lab:
                requests, sensor = serve(lab), Sensor(lab, RULES, *lab.bridge(method))
                large = random.Random(1).randbytes(90_000) + b"end of the file" + random.Random(2).randbytes(5_000_000)
                (lab.folder / "large").write_bytes(large)
                lab.client.run("curl", "--noproxy", "*", "-fm", 60, "-o", "copy", f"http://{SERVER}/large")
                self.assertTrue((lab.folder / "copy").read_bytes() == large)

                self.assertEqual(send(lab, f"GET /forbidden{END}"), "TimeoutError")
                self.assertEqual(send(lab, "GET /for", "bid", f"den{END}"), "TimeoutError")
                self.assertEqual(send(lab, "GET /", *"harpoon", END), "TimeoutError")
                self.assertEqual(send(lab, f"GET /refused{END}"), "ConnectionResetError")
                self.assertIn("No route to host", lab.client.run(*HOST, "datagram", "refused"))
                self.assertIn("404", send(lab, f"GET /forbidden/allowed{END}"))
                self.assertIn("404", send(lab, "GET /for", f"give{END}"))
                asked = [line.split()[6] for line in requests.read_text().splitlines() if "HTTP/1." in line]
                self.assertEqual(asked, ["/large", "/forbidden/allowed", "/forgive"])
                sensor.stop()
                actions = {(alert["alert"]["signature_id"], alert["alert"]["action"]) for alert in sensor.records()}
                self.assertEqual(
                    actions, {(1, "blocked"), (2, "blocked"), (3, "blocked"), (5, "blocked"), (6, "allowed")}
                )
                self.assertEqual(sensor.records("stats")[-1]["stats"]["capture"]["send_errors"], 0)

    def test_offloaded_frames_pass_strict_checksums(self) -> None:
        with Lab() as lab:
            serve(lab)
            sensor = Sensor(lab, RULES, *lab.bridge("af-packet"), "-k", "all")
            lab.file("page", "." * 60_000 + "end of the file")
            lab.client.run("curl", "--noproxy", "*", "-fm", 60, "-o", "copy", f"http://{SERVER}/page")
            sensor.stop()
            decoder = sensor.records("stats")[-1]["stats"]["decoder"]
            self.assertEqual((sensor.sids(), decoder["invalid_checksum"]), ([6], 0))
            self.assertGreater(decoder["bytes"] / decoder["pkts"], 1514)

    def test_a_tap_forwards_what_it_would_drop(self) -> None:
        with Lab() as lab:
            serve(lab)
            sensor = Sensor(lab, RULES, *(str(flag).replace("=ips", "=tap") for flag in lab.bridge("af-packet")))
            self.assertIn("404", send(lab, f"GET /forbidden{END}"))
            sensor.stop()
            self.assertEqual([alert["alert"]["action"] for alert in sensor.records()], ["allowed"])

    def test_a_flow_keeps_its_state_across_a_reload(self) -> None:
        marks = 'alert tcp any any -> any any (content:"first"; flowbits:set,seen; noalert; sid:7;)\n'
        added = """alert tcp any any -> any any (content:"x"; flowbits:set,other; noalert; sid:1;)
                   drop tcp any any -> any any (content:"second"; flowbits:isset,seen; sid:8;)\n"""
        with Lab() as lab:
            serve(lab)
            sensor = Sensor(lab, marks, *lab.bridge("af-packet"))
            client = lab.client.start(*HOST, "send", "GET /first/sec", "after:reloaded", f"ond{END}", log="reply")
            sensor.reaches("detect.rules_tried", 1)
            sensor.rules.write_text(added)
            self.assertEqual(sensor.ask("reload-rules"), {"return": "OK", "message": "done"})
            lab.file("reloaded", "")
            client.wait(30)
            sensor.stop()
            self.assertEqual(((lab.folder / "reply").read_text(), sensor.sids()), ("TimeoutError\n", [8]))

    def test_overload_is_closed_or_open_as_set(self) -> None:
        for policy, is_open in (("auto", False), ("pass-packet", True)):
            with self.subTest(policy), Lab() as lab:
                flags = [
                    *lab.bridge("af-packet"),
                    "--set=af-packet.0.ring-size=256",
                    f"--set=exception-policy={policy}",
                ]
                sensor = Sensor(lab, 'drop udp any any -> any any (content:"whale"; sid:1;)', *flags)
                sensor.process.send_signal(signal.SIGSTOP)
                lab.client.replay(write_frames(lab.folder / "burst.pcap", [udp_frame(b"whale")] * 256), "--pps=10000")
                sensor.process.send_signal(signal.SIGCONT)
                sensor.stop()
                unseen = sensor.records("stats")[-1]["stats"]["skipped"]["overload"]
                self.assertEqual(unseen, 64 if is_open else 0)
                self.assertRegex(lab.server.run("cat", "/proc/net/dev"), rf"eth0: +\d+ +{unseen} ")
