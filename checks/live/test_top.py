"""Talkers on a running sensor, and `minke top` in a real terminal."""

import json
import unittest

from lab import CLIENT, MINKE, ROOT, Lab, Sensor, Word, udp_frame, until, write_frames

RULES = 'alert udp any any -> any any (msg:"Whale \x1b]2\\;sighted\x07"; content:"whale"; sid:1;)'


class Terminal:
    """A tmux server of its own, with one window."""

    def __init__(self, lab: Lab, *command: Word) -> None:
        self.lab, self.tmux = lab, ["tmux", "-u", "-f", "/dev/null", "-S", str(lab.folder / "tmux")]
        lab.callback(lab.middle.attempt, *self.tmux, "kill-server")
        self.order(
            "new-session", "-d", "-x", 120, "-y", 30, "sh", "-c", '"$@"; echo status $?; sleep 60', "-", *command
        )

    def order(self, *words: Word) -> str:
        return self.lab.middle.run(*self.tmux, *words)

    def shows(self, *texts: str) -> str:
        until(lambda: all(text in self.order("capture-pane", "-p") for text in texts), f"{texts} on the screen", 20)
        return self.order("capture-pane", "-p")


class Top(unittest.TestCase):
    def test_a_sensor_answers_by_socket_metrics_and_terminal(self) -> None:
        with Lab() as lab:
            sensor = Sensor(
                lab,
                RULES,
                "-i",
                "left",
                "--threads=2",
                "--set=metrics.enabled=yes",
                "--set=talkers.window-seconds=3600",
            )
            frame = udp_frame(b"whale")
            lab.client.replay(write_frames(lab.folder / "one.pcap", [frame]), "--loop=1234", "--pps=10000")
            sensor.reaches("detect.alert", 1234)
            talker = sensor.ask("talkers-get", by="src-ip", key=CLIENT)["message"]
            self.assertEqual((talker["packets"], talker["bytes"]), (1234, 1234 * len(frame)))
            listed = json.loads(lab.middle.run(MINKE, "top", "--socket", sensor.socket, "--by=dest-port", "--json"))
            self.assertEqual([(talker["key"], talker["packets"]) for talker in listed], [("4000", 1234)])
            self.assertEqual(sensor.ask("talkers-top", by="colour")["return"], "NOK")
            page = lab.middle.run("curl", "-s", "http://127.0.0.1:9917/metrics")
            self.assertIn(f'minke_talker_packets{{by="src-ip",key="{CLIENT}"}} 1234\n', page)

            terminal = Terminal(lab, MINKE, "top", "--socket", sensor.socket)
            terminal.shows(CLIENT, "1,234 packets", "exact", "w0", "w1", "]2;sighted")
            self.assertNotEqual(terminal.order("display-message", "-p", "#{pane_title}").strip(), "sighted")
            terminal.order("send-keys", "Tab", "Tab")
            terminal.shows("\n4000 ")
            terminal.order("resize-window", "-x", 12, "-y", 3)
            terminal.shows("minke top")
            terminal.order("resize-window", "-x", 120, "-y", 30)
            sensor.stop()
            terminal.shows("has stopped answering", "status 1")

    def test_a_flood_raises_an_alert_when_its_window_ends(self) -> None:
        with Lab() as lab:
            keys = ("window-seconds=1", "alerts.0.by=src-ip", "alerts.0.packets-per-second=500")
            sensor = Sensor(lab, RULES, "-i", "left", *(f"--set=talkers.{key}" for key in keys))
            lab.client.replay(write_frames(lab.folder / "one.pcap", [udp_frame(b"")]), "--loop=2000", "--pps=10000")
            until(sensor.records, "an alert")
            self.assertEqual({alert["src_ip"] for alert in sensor.records()}, {CLIENT})

    def test_a_capture_stays_on_the_screen_until_q(self) -> None:
        with Lab() as lab:
            terminal = Terminal(lab, MINKE, "top", "-r", ROOT / "examples" / "example.pcap")
            terminal.shows("all read", "203.0.113.66", "Log4Shell")
            terminal.order("send-keys", "q")
            self.assertNotIn("Recent alerts", terminal.shows("status 0"))
