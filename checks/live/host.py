"""What runs on a lab's client or server: `host.py ROLE ARGUMENT...`."""

import socket
import sys
import time
from pathlib import Path

from lab import SERVER, until


def send(*pieces: str) -> None:
    """Sends each piece in a segment of its own, and prints the reply or what came in its place.

    The piece `after:FILE` is not sent, but waits for that file.
    """
    try:
        with socket.create_connection((SERVER, 80), timeout=1.5) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for piece in pieces:
                if piece.startswith("after:"):
                    until(Path(piece.removeprefix("after:")).exists, piece)
                else:
                    connection.sendall(piece.encode())
                    time.sleep(0.05)
            print(connection.recv(100).decode().split("\r")[0])
    except OSError as error:
        print(type(error).__name__)


def datagram(text: str) -> None:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as sender:
        sender.settimeout(1.5)
        sender.setsockopt(socket.IPPROTO_IP, 11, 1)  # IP_RECVERR, so that every ICMP error is reported
        sender.connect((SERVER, 4000))
        sender.send(text.encode())
        try:
            sender.recv(100)
        except OSError as error:
            print(error)


if __name__ == "__main__":
    role, *arguments = sys.argv[1:]
    if role == "send":
        send(*arguments)
    else:
        datagram(*arguments)
