#!/usr/bin/env python3
"""Runs a live sensor for 20 minutes with reloads, and rewrites a table of docs/robustness.md. It needs root."""

import re
import time

from live import WORK, rig
from run import Table, publish

from lab import ROOT, SHARED, Lab, Sensor, frames_in, write_frames  # isort: skip

MINUTES, RELOADS_A_MINUTE, RATE = 20, 3, 4000
# Short enough for the flows to level out within the first quarter.
TIMEOUTS = [f"--set=flow-timeouts.{kind}.established=60" for kind in ("tcp", "udp", "icmp", "default")]


def soak(lab: Lab) -> Table:
    frames = [frame for _, _, frame in frames_in(rig().trace("mixed", 25)) if len(frame) <= 1514]
    sensor = Sensor(lab, rig().rules(), "-i", "left", "-c", SHARED / "bin" / "race.yaml", *TIMEOUTS)
    flags = [f"--pps={RATE}", f"--limit={RATE * 60 * MINUTES}", "--loop=9999", "--unique-ip", "--timer=nano"]
    load = lab.client.start(
        "tcpreplay", "-i", "eth0", *flags, write_frames(lab.folder / "load.pcap", frames), log="sent"
    )
    sizes = []
    while load.poll() is None:
        assert sensor.ask("reload-rules")["return"] == "OK"
        time.sleep(60 / RELOADS_A_MINUTE - 1)
        sizes.append(int(max(sensor.status("VmRSS"))) // 1000)
        print(sizes[-1], end=" ", flush=True)
    dropped, alerts = sensor.count("capture.kernel_drops"), sensor.count("detect.alert")
    seen, skipped = sensor.count("decoder.pkts"), sum(sensor.ask("dump-counters")["message"]["skipped"].values())
    sent = int(re.findall(r"Successful packets:\s+(\d+)", (lab.folder / "sent").read_text())[0])
    logged = (lab.folder / "logs" / "fast.log").read_bytes().count(b"\n")
    sensor.stop()
    print(sensor.messages()[-1500:])
    assert sent == seen + dropped and alerts == logged, (sent, seen, dropped, alerts, logged)
    quarters = (sorted(sizes[nth * len(sizes) // 4 : (nth + 1) * len(sizes) // 4]) for nth in range(4))
    return [
        ["", "minke"],
        ["Reloads of ET Open", str(len(sizes))],
        ["Median memory in each quarter, MB", ", ".join(str(quarter[len(quarter) // 2]) for quarter in quarters)],
        ["Frames sent", f"{sent:,}"],
        ["Inspected, skipped for a reason, dropped", f"{seen - skipped:,}; {skipped:,}; {dropped:,}"],
        ["Alerts counted, and lines logged", f"{alerts:,}"],
    ]


if __name__ == "__main__":
    with WORK, Lab() as lab:
        publish(ROOT / "docs" / "robustness.md", "soak", soak(lab))
