#!/usr/bin/env python3
"""Measures a live sensor beside Suricata, and rewrites the tables of docs/live-performance.md. It needs root."""

import argparse
import json
import os
import random
import re
import signal
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "checks" / "live"))

from lab import BRIDGE, MINKE, ROOT, SHARED, Lab, Sensor, Word, frames_in, udp_frame, until, write_frames
from rig import Rig
from run import Table, publish

SENDER_CPU, SENSOR_CPU = sorted(os.sched_getaffinity(0))[:2]
ON_SENSOR_CPU: list[Word] = ["taskset", "-c", SENSOR_CPU]
RING_FRAMES = 32_768
RATES = (1000, 10_000, 50_000)
SEARCH_STEPS = 4


@cache
def rig() -> Rig:
    return Rig(MINKE, SHARED, Path(WORK.name), 1)


@dataclass
class Engine:
    """minke or Suricata, with ET Open, the race's configuration and one worker on the sensor's CPU."""

    lab: Lab
    program: Word
    method: str
    interfaces: Sequence[dict[str, str]]
    flags: Sequence[Word] = ()

    def __post_init__(self) -> None:
        ring = {"threads": 1, "ring-size": RING_FRAMES, "cluster-type": "cluster_flow", "use-mmap": "yes"}
        items = [{**keys, **ring, "cluster-id": 90 + nth} for nth, keys in enumerate(self.interfaces)]
        text = (SHARED / "bin" / "race.yaml").read_text() + f"{self.method}: {json.dumps(items)}\n"
        settings: list[str | Path] = [
            "-c",
            self.lab.file("live.yaml", text),
            "-S",
            rig().rules(),
            "-l",
            ".",
            "-k",
            "none",
        ]
        command: list[str | int | Path] = [*ON_SENSOR_CPU, self.program, *settings, "--runmode", "workers", *self.flags]
        self.process, self.log = self.lab.middle.start(*command, log="messages"), self.lab.folder / "messages"
        started = re.compile("Capturing from|Engine started")
        until(lambda: started.search(self.log.read_text()) or self.process.poll() is not None, "the engine", 300)
        assert self.process.poll() is None, self.log.read_text()

    def stop(self) -> int:
        """Gives the number of frames that the kernel dropped."""
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(120)
        drops = re.search(r"drops: (\d+)|([\d,]+) packets? got dropped by the kernel", self.log.read_text())
        assert drops or self.program == MINKE, self.log.read_text()
        return int((drops[1] or drops[2]).replace(",", "")) if drops else 0


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def replay(lab: Lab, capture: Path, *flags: Word) -> float:
    """Gives the rate that the sender reached, in Mbit/s."""
    said = lab.client.run(
        "taskset", "-c", SENDER_CPU, "tcpreplay", "-i", "eth0", "-K", "--no-flow-stats", *flags, capture
    )
    return float(re.findall(r"([\d.]+) Mbps", said)[0])


@cache
def web_traffic() -> Path:
    frames = [frame for _, _, frame in frames_in(rig().trace("web", 1000)) if len(frame) <= 1514]
    return write_frames(rig().work / "web.pcap", frames)


def throughput() -> Table:
    """Halves the gap, by ratio, between a rate that loses nothing and one that loses."""
    columns = []
    for program, method in ((MINKE, "af-packet"), (MINKE, "af-xdp"), ("suricata", "af-packet")):

        def attempt(pace: str, program: Word = program, method: str = method) -> tuple[float, float, bool]:
            with Lab() as lab:
                engine = Engine(lab, program, method, [{"interface": "left", "tpacket-v3": "yes"}], [f"--{method}"])
                before, rate = cpu_seconds(engine.process.pid), replay(lab, web_traffic(), pace)
                time.sleep(1)
                spent, lost = cpu_seconds(engine.process.pid) - before, engine.stop()
                print(f"{program} {method}: {rate:.0f} Mbit/s, {spent:.1f} s of CPU, {lost} lost", flush=True)
                return rate, spent, lost == 0

        top, spent, is_whole = attempt("--topspeed")
        best, low, high = (top, spent) if is_whole else None, top / 16, top
        for _ in range(0 if is_whole else SEARCH_STEPS):
            middle = (low * high) ** 0.5
            rate, spent, is_whole = attempt(f"--mbps={middle:.0f}")
            best, low, high = ((rate, spent), middle, high) if is_whole else (best, low, middle)
        columns.append([f"{best[0]:,.0f}", f"{best[1]:.1f}", f"{top:,.0f}"] if best else ["none", "", f"{top:,.0f}"])
    titles = ("Highest rate with no loss, Mbit/s", "CPU time at that rate, seconds", "The sender's limit, Mbit/s")
    return [["", "minke, AF_PACKET", "minke, AF_XDP", "Suricata, AF_PACKET"], *zip(titles, *columns, strict=True)]


def delays(lab: Lab, rate: int, seconds: int = 5) -> list[float]:
    """Microseconds from the client's interface to the server's, by the kernel's clock. A lost frame takes for ever."""
    noise, address = (
        random.Random(rate),
        bytes.fromhex(lab.server.run("ip", "-br", "link", "show", "eth0").split()[2].replace(":", "")),
    )
    if "NFQUEUE" in lab.middle.run("iptables", "-S"):
        address = bytes.fromhex(lab.middle.run("ip", "-br", "link", "show", "left").split()[2].replace(":", ""))
    numbers = range(rate * seconds)
    frames = [address + udp_frame(noise.randbytes(210) + nth.to_bytes(4), 4000 + nth % 100)[6:] for nth in numbers]
    capture, watchers = write_frames(lab.folder / "sent.pcap", frames), []
    for name, host in (("client", lab.client), ("server", lab.server)):
        watch = f"tcpdump -Z root -i eth0 -B 200000 -s 256 --time-stamp-precision=nano -w {name}.pcap udp"
        watchers.append(host.start("taskset", "-c", SENDER_CPU, "nice", *watch.split(), log=name))
    until(lambda: all("listening" in (lab.folder / name).read_text() for name in ("client", "server")), "tcpdump")
    replay(lab, capture, f"--pps={rate}")
    time.sleep(1.5)
    for watcher in watchers:
        watcher.terminate()
        watcher.wait()
    sent, arrived = (
        {frame[-4:]: second * 10**9 + nanos for second, nanos, frame in frames_in(lab.folder / f"{name}.pcap")}
        for name in ("client", "server")
    )
    return [(arrived[number] - at) / 1000 if number in arrived else float("inf") for number, at in sent.items()]


def latency() -> Table:
    setups: dict[str, tuple[Word, str, list[Word]]] = {
        "Linux bridge": ("", "", []),
        "Suricata, AF_PACKET": ("suricata", "af-packet", []),
    }
    for method, name in (("af-packet", "AF_PACKET"), ("af-xdp", "AF_XDP"), ("nfqueue", "NFQUEUE")):
        setups[f"minke, {name}"] = (MINKE, method, [])
        setups[f"minke, {name}, `--low-latency`"] = (MINKE, method, ["--low-latency"])
    table: Table = [["Packets a second", *(f"{rate:,}" for rate in RATES)]]
    for title, (program, method, flags) in setups.items():
        with Lab() as lab:
            # An answer would be traffic too.
            lab.server.shell("iptables -A INPUT -p udp -j DROP")
            if program:
                Engine(lab, program, method, BRIDGE, [lab.bridge(method)[0], *flags])
            else:
                lab.middle.shell(
                    "ip link add bridge0 up type bridge; ip link set left master bridge0; ip link set right master bridge0"
                )
            delays(lab, RATES[0], seconds=1)
            table.append([title, *(summarise(delays(lab, rate)) for rate in RATES)])
            print(table[-1], flush=True)
    return table


def summarise(times: list[float]) -> str:
    ranked, arrived = sorted(times), [delay for delay in times if delay < float("inf")]
    jitter = statistics.mean(abs(later - earlier) for earlier, later in zip(arrived, arrived[1:], strict=False))
    lost = f", {1 - len(arrived) / len(times):.1%} lost" if len(arrived) < len(times) else ""
    return f"{ranked[len(ranked) // 2]:,.0f} / {ranked[len(ranked) * 99 // 100]:,.0f} / {jitter:,.1f}{lost}"


def upkeep() -> Table:
    """Idle CPU, and a hundred reloads of ET Open while traffic flows."""
    with Lab() as lab:
        sensor = Sensor(lab, rig().rules(), "-i", "left", "-c", SHARED / "bin" / "race.yaml")
        before = cpu_seconds(sensor.process.pid)
        time.sleep(10)
        idle = (cpu_seconds(sensor.process.pid) - before) / 10
        capture = write_frames(
            lab.folder / "load.pcap",
            [frame for _, _, frame in frames_in(rig().trace("mixed", 25)) if len(frame) <= 1514],
        )
        lab.client.start("tcpreplay", "-i", "eth0", "--timer=nano", "--pps=10000", "--loop=100", capture)

        def settled_megabytes(reloads: int) -> str:
            assert all(sensor.ask("reload-rules")["return"] == "OK" for _ in range(reloads))
            time.sleep(8)
            return f"{int(max(sensor.status('VmRSS'))) / 1000:.0f}"

        sizes = [settled_megabytes(reloads) for reloads in (0, 1, 99)]
        return [
            ["", "minke"],
            ["Idle CPU", f"{idle:.2%}"],
            ["Memory before a reload, after one and after 100, MB", ", ".join(sizes)],
            ["Packets in that time", f"{sensor.count('capture.kernel_packets'):,}"],
            ["Lost", f"{sensor.count('capture.kernel_drops'):,}"],
        ]


SECTIONS: dict[str, Callable[[], Table]] = {section.__name__: section for section in (throughput, latency, upkeep)}
WORK = tempfile.TemporaryDirectory()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    with WORK:
        for name in parser.parse_args().only:
            publish(ROOT / "docs" / "live-performance.md", name, SECTIONS[name]())


if __name__ == "__main__":
    main()
