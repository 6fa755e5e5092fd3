"""Reloads, logs, privileges, and Suricata's own tools."""

import contextlib
import json
import os
import signal
import socket
import stat
import unittest

from lab import MINKE, Lab, Sensor, records_in, udp_frame, until, write_frames

EVE = "--set=outputs.1.eve-log"


def rule(sid: int, more: str = "") -> str:
    return f'alert udp any any -> any any (content:"whale"; {more} sid:{sid};)\n'


def whales(lab: Lab, count: int = 1) -> None:
    lab.client.replay(write_frames(lab.folder / "one.pcap", [udp_frame(b"whale")]), f"--loop={count}", "--pps=20000")


class Reloads(unittest.TestCase):
    def test_a_hundred_under_load_lose_no_packet(self) -> None:
        with Lab() as lab:
            sensor = Sensor(lab, rule(1), "-i", "left")
            capture = write_frames(lab.folder / "load.pcap", [udp_frame(b"whale", port) for port in range(1, 1001)])
            load = lab.client.start("tcpreplay", "-i", "eth0", "--timer=nano", "--pps=5000", "--loop=25", capture)
            sensor.reaches("decoder.pkts", 1)
            for sid in range(2, 102):
                sensor.rules.write_text(rule(sid))
                self.assertEqual(sensor.ask("reload-rules")["return"], "OK")
            self.assertEqual(load.wait(60), 0)
            sensor.stop()
            self.assertEqual((len(sensor.sids()), len(sensor.records("flow"))), (25_000, 1000))
            self.assertGreater(len(set(sensor.sids())), 10)

    def test_a_failed_one_keeps_the_old_rules_and_their_thresholds(self) -> None:
        limited = rule(2, "threshold:type limit, track by_src, count 1, seconds 600;")
        with Lab() as lab:
            sensor = Sensor(lab, rule(3) + limited, "-i", "left")
            sensor.rules.write_text("no rule at all\n")
            self.assertEqual(sensor.ask("reload-rules")["return"], "NOK")
            sensor.rules.unlink()
            sensor.process.send_signal(signal.SIGUSR2)
            sensor.says("the old rules stay in force: cannot read")
            whales(lab)
            sensor.reaches("detect.alert", 2)
            sensor.rules.write_text(rule(1) + limited)
            sensor.process.send_signal(signal.SIGUSR2)
            sensor.says("The new rules are in force")
            whales(lab)
            sensor.stop()
            self.assertEqual(sensor.sids(), [1, 2, 3])


class Logs(unittest.TestCase):
    def test_sighup_reopens_them(self) -> None:
        with Lab() as lab:
            sensor = Sensor(lab, rule(1), "-i", "left")
            whales(lab)
            until(sensor.sids, "an alert")
            old = sensor.eve.rename(lab.folder / "old.json")
            sensor.process.send_signal(signal.SIGHUP)
            until(sensor.eve.exists, "a new log")
            whales(lab, 2)
            sensor.stop()
            self.assertEqual((len(records_in(old, "alert")), len(sensor.records())), (1, 2))

    def test_a_full_disk_leaves_whole_lines_and_a_count(self) -> None:
        with Lab() as lab:
            lab.middle.shell("mount -t tmpfs -o size=200k none /mnt; head -c 100000 /dev/zero > /mnt/ballast")
            sensor = Sensor(
                lab, rule(1), "-i", "left", "--set=outputs.0.fast.enabled=no", "--set=stats.enabled=no", logs="/mnt"
            )
            eve = lab.middle.path("/mnt/eve.json")
            whales(lab, 1000)
            until(lambda: len(records_in(eve, "alert")) + sensor.count("output.records_lost") == 1000, "the count")
            sensor.says("No space left on device")
            before = len(records_in(eve, "alert"))
            lab.middle.shell("rm /mnt/ballast")
            whales(lab)
            sensor.stop()
            self.assertEqual((len(records_in(eve, "alert")), eve.read_bytes()[-1:]), (before + 1, b"\n"))

    def test_a_stalled_reader_does_not_stop_inspection(self) -> None:
        with Lab() as lab, socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(lab.folder / "reader"))
            listener.listen()
            eve = [f"{EVE}.filetype=unix_stream", f"{EVE}.filename={lab.folder}/reader"]
            sensor = Sensor(lab, rule(1, f'msg:"{"long " * 1000}";'), "-i", "left", *eve)
            whales(lab, 6000)
            sensor.reaches("detect.alert", 6000)
            sensor.says("it is not keeping up")
            sensor.stop()
            with listener.accept()[0] as connection, connection.makefile("rb") as reader:
                lines = reader.readlines()
            self.assertEqual({json.loads(line)["event_type"] for line in lines}, {"alert"})
            self.assertRegex(sensor.messages(), "[0-9,]+ log records got lost")

    def test_syslog(self) -> None:
        with Lab() as lab, socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as syslog:
            syslog.bind(str(lab.folder / "syslog"))
            syslog.settimeout(30)
            keys = ("filetype=syslog", f"socket={lab.folder}/syslog", "facility=local0", "level=Notice")
            sensor = Sensor(lab, rule(1), "-i", "left", *(f"{EVE}.{key}" for key in keys))
            whales(lab)
            header, record = syslog.recv(4096).decode().split(" ", 1)
            self.assertEqual(header, f"<133>suricata[{sensor.process.pid}]:")
            self.assertEqual(json.loads(record)["alert"]["signature_id"], 1)


class Process(unittest.TestCase):
    def test_privileges_are_given_up_in_every_thread(self) -> None:
        cases = (
            (["-i", "left"], "0", 1 << 1),
            (["--af-xdp=left", "--user=nobody"], "65534", 0),
            (["-q0", "--user=65534"], "65534", 1 << 12),
        )
        for flags, user, capabilities in cases:
            with self.subTest(flags), Lab() as lab:
                (lab.folder / "logs").mkdir()
                os.chown(lab.folder / "logs", int(user), -1)
                sensor = Sensor(lab, rule(1), *flags)
                self.assertEqual((sensor.status("Uid"), sensor.status("NoNewPrivs")), ({user}, {"1"}))
                self.assertEqual(sensor.status("CapPrm"), {f"{capabilities:016x}"})
                control = sensor.socket.stat()
                self.assertEqual((stat.S_IMODE(control.st_mode), control.st_uid), (0o660, int(user)))
                self.assertEqual(sensor.ask("reload-rules")["return"], "OK")
                sensor.stop()

    def test_metrics_are_off_or_on_loopback(self) -> None:
        with Lab() as lab:
            sensor = Sensor(lab, rule(1), "-i", "left")
            self.assertEqual(lab.middle.run("ss", "-Hltn"), "")
            sensor.stop()
            sensor = Sensor(lab, rule(1), "-i", "left", "--set=metrics.enabled=yes")
            self.assertEqual(lab.middle.run("ss", "-Hltn").split()[3::5], ["127.0.0.1:9917"])
            whales(lab, 3)
            sensor.reaches("detect.alert", 3)
            page = lab.middle.run("curl", "--noproxy", "*", "-f", "http://127.0.0.1:9917/metrics").splitlines()
            self.assertIn("minke_detect_alert_total 3", page)
            self.assertIn('minke_interface_packets_total{interface="left"} 3', page)

    def test_bad_requests_are_refused_and_harm_nothing(self) -> None:
        with Lab() as lab:
            sensor = Sensor(lab, rule(1), "-i", "left")
            greeting = b'{"version":"0.2"}'
            for request in (b"hello", b'{"version":9}', greeting + b"\xff", greeting + b"[" * 5000, greeting + b"[]"):
                with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
                    client.connect(str(sensor.socket))
                    client.sendall(request)
                    last = [replies.readline() for _ in range(1 + request.startswith(greeting))][-1]
                    self.assertEqual(json.loads(last)["return"], "NOK", request[:40])
            self.assertEqual(sensor.ask("iface-stat", iface="other")["return"], "NOK")
            self.assertEqual(sensor.ask("uptime")["return"], "OK")

    def test_debians_configuration_and_tools(self) -> None:
        with Lab() as lab:
            host, link = lab.middle, lab.folder / "suricata"
            link.symlink_to(MINKE)
            host.shell("""mount -t tmpfs none /run; mount -t tmpfs none /var/log; mount -t tmpfs none /var/lib
                          ip link set left down name eth0; ip link set eth0 up""")
            start = [
                str(link),
                "-D",
                "--af-packet",
                "-c",
                "/etc/suricata/suricata.yaml",
                "--pidfile",
                "/run/suricata.pid",
            ]
            host.run(*start)
            pid = int(host.path("/run/suricata.pid").read_text())
            handle = os.pidfd_open(pid)
            lab.callback(end, handle)
            self.assertIn(b"belongs to a sensor that is running", host.attempt(*start).stderr)

            # Suricata's own files.rules has the lowest sids.
            ja3 = 'alert tls any any -> any any (ja3.hash; content:"0123456789abcdef0123456789abcdef"; sid:102;)\n'
            local = lab.file(
                "local.rules", rule(101).replace("udp any", "udp $HOME_NET") + ja3 + rule(103, "unheard_of;")
            )
            # Without a source of its own, the updater would ask the Internet for one.
            source = lab.file("source.rules", rule(104))
            reload = "--reload-command=suricatasc -c reload-rules"
            host.run("suricata-update", "--suricata", link, "--local", local, "--url", source.as_uri(), reload)

            def ask(command: str) -> object:
                return json.loads(host.run("suricatasc", "-c", command))["message"]

            failed = ask("ruleset-failed-rules")
            self.assertIn("unheard_of", json.dumps(failed))
            active = host.path("/var/lib/suricata/rules/suricata.rules").read_text().splitlines()
            self.assertIn(ja3.strip(), active)
            self.assertEqual(ask("iface-list"), {"count": 1, "ifaces": ["eth0"]})
            self.assertEqual(ask("conf-get stream.reassembly.depth"), "1mb")
            whales(lab)
            ask("shutdown")
            until(lambda: not host.path("/run/suricata.pid").exists(), "the end")
            alerts = records_in(host.path("/var/log/suricata/eve.json"), "alert")
            self.assertEqual([alert["alert"]["signature_id"] for alert in alerts], [101, 104])
            self.assertIn("2 alerts in 1 packet", host.path("/var/log/suricata/suricata.log").read_text())


def end(process: int) -> None:
    """Ends a daemon, by its descriptor, if a failed test has left it."""
    with contextlib.suppress(ProcessLookupError):
        signal.pidfd_send_signal(process, signal.SIGKILL)
    os.close(process)
