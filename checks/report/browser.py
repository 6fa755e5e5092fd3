"""Headless Chromium, driven through the DevTools protocol on a pipe, in a namespace with no network."""

import base64
import json
import os
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

# Chromium reads commands from descriptor 3 and answers on 4.
START = 'exec chromium --headless --no-sandbox --disable-gpu --remote-debugging-pipe --user-data-dir="$0" 3<&0 4>&1'


class Browser(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        profile = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        command = [
            "unshare",
            "--map-root-user",
            "--net",
            "timeout",
            "300",
            "sh",
            "-c",
            f"{START} >/dev/null 2>&1",
            profile,
        ]
        self.process = self.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.callback(self.process.terminate)
        self.unread, self.calls, self.session = b"", 0, ""
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.unread:
            more = os.read(self.process.stdout.fileno(), 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method: str, **parameters: object) -> Any:
        assert self.process.stdin
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": parameters}
        self.process.stdin.write(
            json.dumps(request | ({"sessionId": self.session} if self.session else {})).encode() + b"\0"
        )
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def open(self, page: Path, width: int = 1280, height: int = 900, scheme: str = "light") -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not any(event.get("method") == "Page.loadEventFired" for event in self.events):
            self.receive()

    def run(self, script: str) -> Any:
        """Gives the script's value, once the page has been drawn again."""
        drawn = (
            f"((value) => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(value)))))({script})"
        )
        reply = self.call("Runtime.evaluate", expression=drawn, awaitPromise=True, returnByValue=True)
        assert "exceptionDetails" not in reply, reply
        return reply["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return list(self.run(f"[...document.querySelectorAll({json.dumps(selector)})].map((it) => it.textContent)"))

    def click(self, selector: str) -> None:
        self.run(f"document.querySelector({json.dumps(selector)}).click()")

    def enter(self, name: str, value: str) -> None:
        self.run(f"Object.assign(byId('{name}'), {{value: {json.dumps(value)}}}).dispatchEvent(new Event('input'))")

    def troubles(self) -> list[object]:
        """The page's errors and dialogs, and its requests for anything but itself."""
        kinds = ("Runtime.exceptionThrown", "Log.entryAdded", "Page.javascriptDialogOpening")
        requests = [event for event in self.events if event.get("method") == "Network.requestWillBeSent"]
        return [*requests[1:], *(event for event in self.events if event.get("method") in kinds)]

    def picture(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
