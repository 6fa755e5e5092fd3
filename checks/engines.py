"""Runs an engine that takes Suricata's command line, and reads its log."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Record = dict[str, Any]


def run(engine: str, capture: Path, rules: Path, arguments: Sequence[str] = ()) -> list[Record]:
    """The EVE records of one run."""
    with tempfile.TemporaryDirectory() as logs:
        command = [engine, "-r", str(capture), "-S", str(rules), "-l", logs, "-k", "none", "--runmode", "single"]
        done = subprocess.run([*command, "--set", "unix-command.enabled=no", *arguments], capture_output=True)
        if done.returncode:
            raise SystemExit(f"{engine} failed on {capture}:\n{done.stderr.decode(errors='replace')[-2000:]}")
        with Path(logs, "eve.json").open("rb") as log:
            return [json.loads(line.decode(errors="replace")) for line in log]
