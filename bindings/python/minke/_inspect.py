import json
import warnings
from collections.abc import Iterator
from os import PathLike
from typing import Any

from ._native import Run
from ._rules import Rules


def inspect(
    capture: str | PathLike[str],
    rules: Rules | str | PathLike[str],
    *,
    only_alerts: bool = False,
    midstream: bool = False,
    threads: int = 1,
) -> Iterator[dict[str, Any]]:
    """Yields the EVE records of a capture, or of a folder of them, as it is read.

    With `midstream`, connections whose handshake is missing are inspected too.
    """
    if not 1 <= threads <= 256:
        raise ValueError("threads must be from 1 to 256")
    compiled = rules if isinstance(rules, Rules) else Rules(rules)
    return _records(Run(capture, compiled._database, only_alerts, midstream, threads))


def _records(run: Run) -> Iterator[dict[str, Any]]:
    while lines := run.read():
        yield from map(json.loads, lines.splitlines())
    for warning in run.finish():
        warnings.warn(warning, stacklevel=2)
