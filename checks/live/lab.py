"""Network namespaces of our own, joined by veth pairs, and a sensor in one of them. It needs root."""

import json
import os
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

Record = dict[str, Any]
Word = str | int | Path

ROOT = Path(__file__).resolve().parents[2]
MINKE = Path(os.environ.get("MINKE", ROOT / "target" / "release" / "minke")).resolve()
SHARED = Path(os.environ.get("SHARED", ROOT.parent / "shared")).resolve()
CLIENT, SERVER = "10.1.0.1", "10.1.0.2"
BRIDGE = [
    {"interface": "left", "copy-iface": "right", "copy-mode": "ips"},
    {"interface": "right", "copy-iface": "left", "copy-mode": "ips"},
]
PCAP_HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 262144, 1)


def until(condition: Callable[[], object], what: str, seconds: float = 60) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.02)


def records_in(path: Path, kind: str) -> list[Record]:
    """Every line must be JSON, but for a last one that is being written."""
    lines = path.read_bytes().split(b"\n")[:-1]
    return [record for record in map(json.loads, lines) if record["event_type"] == kind]


def frames_in(path: Path) -> Iterator[tuple[int, int, bytes]]:
    """The seconds, the fraction and the bytes of each frame of a little-endian pcap file."""
    with path.open("rb") as file:
        file.read(len(PCAP_HEADER))
        while len(header := file.read(16)) == 16:
            seconds, fraction, length, _ = struct.unpack("<IIII", header)
            yield seconds, fraction, file.read(length)


def write_frames(path: Path, frames: Sequence[bytes]) -> Path:
    records = (struct.pack("<IIII", 1, 0, len(frame), len(frame)) + frame for frame in frames)
    path.write_bytes(PCAP_HEADER + b"".join(records))
    return path


def udp_frame(payload: bytes, port: int = 4000, vlan: int | None = None) -> bytes:
    """For a hardware address that no host here has, so that none answers."""
    header = struct.pack(">BBHIBBH", 0x45, 0, 28 + len(payload), 0, 64, 17, 0)
    header += socket.inet_aton(CLIENT) + socket.inet_aton(SERVER)
    checksum = struct.pack(">H", -sum(struct.unpack(">10H", header)) % 0xFFFF)
    link = bytes.fromhex("020000000002 020000000001") + (struct.pack(">HH", 0x8100, vlan) if vlan else b"") + b"\x08\0"
    return link + header[:10] + checksum + header[12:] + struct.pack(">HHHH", 5000, port, 8 + len(payload), 0) + payload


class Namespace:
    """It has no link to the machine's network, and goes with its last process."""

    def __init__(self, lab: "Lab") -> None:
        self.lab = lab
        command = ["unshare", "--net", "--mount", "sh", "-c", "echo; exec cat"]
        holder = lab.keep(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout and holder.stdout.readline(), "cannot make a namespace: run this as root"
        self.pid = holder.pid
        # IPv6 would send frames of its own, which no test has counted.
        self.shell("ip link set lo up; echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6")

    def command(self, words: Sequence[Word]) -> list[str]:
        return ["nsenter", f"--target={self.pid}", "--net", "--mount", f"--wdns={self.lab.folder}", *map(str, words)]

    def attempt(self, *words: Word) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(self.command(words), capture_output=True, timeout=180)

    def run(self, *words: Word) -> str:
        done = self.attempt(*words)
        assert done.returncode == 0, f"{words} failed:\n{(done.stdout + done.stderr).decode(errors='replace')}"
        return done.stdout.decode(errors="replace")

    def shell(self, script: str) -> str:
        return self.run("sh", "-ec", script)

    def start(self, *words: Word, log: str = os.devnull) -> subprocess.Popen[bytes]:
        with (self.lab.folder / log).open("wb") as out:
            return self.lab.keep(subprocess.Popen(self.command(words), stdout=out, stderr=out))

    def path(self, inside: str) -> Path:
        return Path(f"/proc/{self.pid}/root{inside}")

    def replay(self, capture: Path, *flags: Word) -> str:
        return self.run("tcpreplay", "--intf1=eth0", "--timer=nano", "--no-flow-stats", *flags, capture)


class Lab(ExitStack):
    """The client's eth0 is wired to `left`, and the server's to `right`. Both of those are in `middle`."""

    def __init__(self) -> None:
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder.chmod(0o755)
        self.client, self.middle, self.server = Namespace(self), Namespace(self), Namespace(self)
        self.wire("left", self.client, CLIENT)
        self.wire("right", self.server, SERVER)

    def wire(self, name: str, host: Namespace, address: str) -> None:
        self.middle.shell(f"ip link add {name} up type veth peer name eth0 netns {host.pid}")
        host.shell(f"ip address add {address}/24 dev eth0; ip link set eth0 up")
        until(lambda: "state UP" in self.middle.run("ip", "link", "show", name), "the link")

    def keep(self, process: subprocess.Popen[bytes]) -> subprocess.Popen[bytes]:
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def file(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def bridge(self, method: str) -> list[Word]:
        """The flags that put a sensor between client and server, with what else the method needs."""
        if method == "nfqueue":
            self.middle.shell("""
                ip address add 10.1.0.8/32 dev left; ip address add 10.1.0.9/32 dev right
                ip route add 10.1.0.1 dev left; ip route add 10.1.0.2 dev right
                cd /proc/sys/net/ipv4; echo 1 | tee ip_forward conf/all/proxy_arp
                echo 0 | tee neigh/left/proxy_delay neigh/right/proxy_delay
                iptables -A FORWARD -j NFQUEUE --queue-num 7""")
            return ["-q7"]
        if method == "af-xdp":
            # XDP gets no word of checksums that are left to the hardware, and veth has none to fill them in.
            for host in (self.client, self.server):
                host.shell("ethtool -K eth0 tx off")
        keys = (f"--set={method}.{nth}.{key}={side[key]}" for nth, side in enumerate(BRIDGE) for key in side)
        return [f"--{method}", *keys]


class Sensor:
    """minke, in the middle of a lab, with a control socket."""

    def __init__(self, lab: Lab, rules: str | Path, *flags: Word, logs: Word = "logs", wrapper: Sequence[Word] = ()):
        self.lab, self.eve = lab, lab.folder / "logs" / "eve.json"
        self.rules = lab.file("test.rules", rules) if isinstance(rules, str) else rules
        self.socket = lab.folder / "control"
        control = ["--set=unix-command.enabled=yes", f"--set=unix-command.filename={self.socket}"]
        self.process = lab.middle.start(*wrapper, MINKE, "-S", self.rules, "-l", logs, *control, *flags, log="messages")
        until(lambda: "Capturing from" in self.messages() or self.process.poll() is not None, "the sensor")
        assert self.process.poll() is None, self.messages()

    def messages(self) -> str:
        return (self.lab.folder / "messages").read_text()

    def says(self, text: str) -> None:
        until(lambda: text in self.messages(), f"the message {text!r}")

    def ask(self, command: str, **arguments: str) -> Record:
        with socket.socket(socket.AF_UNIX) as client, client.makefile("rb") as replies:
            client.settimeout(120)
            client.connect(str(self.socket))
            client.sendall(b'{"version":"0.2"}' + json.dumps({"command": command, "arguments": arguments}).encode())
            assert json.loads(replies.readline()) == {"return": "OK"}
            reply: Record = json.loads(replies.readline())
            return reply

    def count(self, name: str) -> int:
        value = self.ask("dump-counters")["message"]
        for part in name.split("."):
            value = value[part]
        return int(value)

    def reaches(self, name: str, least: int) -> None:
        until(lambda: self.count(name) >= least, f"{name} to reach {least}")

    def status(self, field: str) -> set[str]:
        """A field of /proc's status, for every thread."""
        texts = [path.read_text() for path in Path(f"/proc/{self.process.pid}/task").glob("*/status")]
        return {line.split()[1] for text in texts for line in text.splitlines() if line.startswith(f"{field}:")}

    def stop(self) -> None:
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(60) == 0, self.messages()

    def records(self, kind: str = "alert") -> list[Record]:
        return records_in(self.eve, kind)

    def sids(self) -> list[int]:
        return sorted(record["alert"]["signature_id"] for record in self.records())
