"""Captures that are made to exhaust a sensor, with ordinary connections among them. Packets are raw IPv4."""

import gzip
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

Packets = Iterator[bytes]

SERVER, ATTACKERS, CLIENTS = 0xC0000201, 11 << 24, 10 << 24
SYN, ACK = 2, 16
ORDINARY = 100
HEADER = struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
RULES = r"""
alert http any any -> any any (http.uri; content:"/ordinary"; http.user_agent; content:"whale"; sid:1;)
alert udp any any -> any any (content:"noise"; sid:2;)
alert http any any -> any any (file.data; content:"aa"; pcre:"/(a+)+\1b/"; sid:3;)
alert http any any -> any any (file.data; content:"aa"; pcre:"/a[ac]{30}d/R"; sid:4;)
alert http any any -> any any (file.data; content:"a"; content:"a"; distance:0; content:"c"; distance:0; content:"bd"; within:2; sid:5;)
"""
IP, TCP = struct.Struct(">BBHHHBBHII"), struct.Struct(">HHIIBBHI")


def ip(source: int, destination: int, protocol: int, payload: bytes, number: int = 0, place: int = 0) -> bytes:
    return IP.pack(0x45, 0, 20 + len(payload), number, place, 64, protocol, 0, source, destination) + payload


class Connection:
    def __init__(self, client: int, port: int = 4000, server_port: int = 80) -> None:
        self.ends, self.sent = ((client, port), (SERVER, server_port)), [0, 0]

    def segment(self, side: int, offset: int, payload: bytes = b"", flags: int = ACK) -> bytes:
        (source, port), (destination, other_port) = self.ends[side], self.ends[1 - side]
        header = TCP.pack(port, other_port, 1 + offset, 1 + self.sent[1 - side], 0x50, flags, 65535, 0)
        return ip(source, destination, 6, header + payload)

    def handshake(self) -> Packets:
        yield from (self.segment(0, -1, flags=SYN), self.segment(1, -1, flags=SYN | ACK), self.segment(0, 0))

    def send(self, side: int, data: bytes) -> Packets:
        for start in range(0, len(data), 1400):
            yield self.segment(side, self.sent[side], piece := data[start : start + 1400])
            self.sent[side] += len(piece)
            yield self.segment(1 - side, self.sent[1 - side])


def ordinary(nth: int) -> Packets:
    """It needs a flow, a hole, fragments and an unfinished head to be kept, so any of the floods could starve it."""
    connection, request = Connection(CLIENTS + nth), b"GET /ordinary HTTP/1.1\r\nUser-Agent: whale\r\n\r\n"
    yield from connection.handshake()
    yield connection.segment(0, 9, request[9:38])
    first = connection.segment(0, 0, request[:9])[20:]
    yield from (ip(CLIENTS + nth, SERVER, 6, part, 1, place) for part, place in ((first[24:], 3), (first[:24], 0x2000)))
    yield connection.segment(0, 38, request[38:])


def half_open(count: int) -> Packets:
    syn = Connection(0).segment(0, -1, flags=SYN)
    return (syn[:12] + (ATTACKERS + nth).to_bytes(4) + syn[16:] for nth in range(count))


def fragments(count: int) -> Packets:
    return (
        ip(ATTACKERS + nth // 50_000, SERVER, 17, bytes(200), nth % 50_000, 0x2000 | nth % 7) for nth in range(count)
    )


def reversed_bytes(count: int) -> Packets:
    for connection in (Connection(ATTACKERS + nth) for nth in range(count // 20_000)):
        yield from connection.handshake()
        yield from (connection.segment(0, offset, b"x") for offset in range(20_000, 0, -1))


def collisions(count: int) -> Packets:
    """One pair of hosts is one shard, and ports with one sum would meet under an unkeyed, symmetric hash."""
    for nth in range(count):
        port = nth % 60_000
        yield Connection(ATTACKERS, port, 60_000 + nth // 60_000 - port).segment(0, -1, flags=SYN)


def responses(count: int, head: bytes, body: bytes) -> Packets:
    for connection in (Connection(ATTACKERS + nth) for nth in range(count)):
        yield from chain(connection.handshake(), connection.send(0, b"GET / HTTP/1.1\r\n\r\n"))
        yield from connection.send(1, b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))


def bombs(count: int) -> Packets:
    """Each is 100 MB in a few hundred bytes."""
    return responses(count, b"Content-Encoding: gzip, gzip\r\n", gzip.compress(gzip.compress(bytes(100_000_000))))


def endless_headers(count: int) -> Packets:
    """Each stops just short of the limit, or goes far past it."""
    for nth in range(count):
        connection = Connection(ATTACKERS + nth)
        yield from connection.handshake()
        yield from connection.send(0, b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * (40_000 if nth % 8 else 150_000))


def regexes(count: int) -> Packets:
    return responses(count, b"", b"aaaaaaaaaaaaaaaacb" * 5500)


def alerts(count: int) -> Packets:
    return (ip(ATTACKERS, SERVER, 17, struct.pack(">HHHH", nth % 1000, 9, 13, 0) + b"noise") for nth in range(count))


@dataclass
class Case:
    title: str
    flood: Callable[[int], Packets]
    count: int
    cap: str
    """The setting that should hold its memory."""
    counter: str
    """It shows that the flood had its effect."""

    def write(self, path: Path, count: int) -> None:
        """Each ordinary connection is spread over 400 packets of the flood, or fewer in a short one."""
        flood = self.flood(count)
        share = (count if self.count > 100_000 else sum(1 for _ in self.flood(count))) // ORDINARY
        gap = min(share // 8, 50)
        with path.open("wb") as file:

            def write(packets: Packets) -> None:
                file.writelines(struct.pack("<IIII", 1, 0, len(packet), len(packet)) + packet for packet in packets)

            file.write(HEADER)
            for nth in range(ORDINARY):
                write(islice(flood, share - 7 * gap))
                for packet in ordinary(nth):
                    write(chain([packet], islice(flood, gap)))
            write(flood)


PARSERS = "app-layer.protocols.http.memcap"
CASES = [
    Case("Half-open connections", half_open, 10_000_000, "flow.memcap", "flow.memcap"),
    Case("Fragments that never complete", fragments, 2_000_000, "defrag.memcap", "defrag.max_frag_hits"),
    Case(
        "One-byte segments in reverse", reversed_bytes, 4_000_000, "stream.reassembly.memcap", "tcp.segment_memcap_drop"
    ),
    Case("Flows that collide", collisions, 3_000_000, "flow.memcap", "flow.memcap"),
    Case("Inflation bombs", bombs, 20_000, PARSERS, "app_layer.bodies_truncated"),
    Case("Endless headers", endless_headers, 2000, PARSERS, "app_layer.oversized_messages"),
    Case("Regexes' worst cases", regexes, 200, PARSERS, "detect.searches_abandoned"),
    Case("An alert on every packet", alerts, 2_000_000, "flow.memcap", "detect.alert"),
]
