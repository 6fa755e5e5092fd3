import tempfile
import warnings
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from ._native import Database

PICKLE_FORMAT = 1


class Rules:
    """Compiled rules, from files, folders and text. Any number of captures and threads may use them.

    `variables` gives values as rules write them. A name that ends in `_PORTS` is of ports, and any other of addresses.
    """

    def __init__(self, *paths: str | PathLike[str], text: str = "", variables: Mapping[str, str] | None = None) -> None:
        if not paths and not text:
            raise ValueError("give files of rules, or their text")
        sources, self._text, self._variables = [Path(path) for path in paths], text, dict(variables or {})
        self._database = Database(sources, text, self._variables)
        # A pickle holds the files, so that it works on a machine that lacks them.
        self._files = [_contents(source) for source in sources]
        if self.refused:
            warnings.warn(f"{self.refused} of the rules are refused: see `diagnostics`", stacklevel=2)

    @property
    def loaded(self) -> int:
        return self._database.loaded

    @property
    def refused(self) -> int:
        return self._database.refused

    @property
    def diagnostics(self) -> list[str]:
        """Each error and warning, with its file, line and column."""
        return self._database.diagnostics

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_FORMAT, self._files, self._text, self._variables, self.loaded

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        if state[0] != PICKLE_FORMAT:
            raise ValueError("these rules were pickled by a later minke")
        _, self._files, self._text, self._variables, loaded = state
        with tempfile.TemporaryDirectory() as root:
            sources = [_restore(Path(root, str(nth)), *files) for nth, files in enumerate(self._files)]
            self._database = Database(sources, self._text, self._variables)
        if self.loaded < loaded:
            raise ValueError("some rules need a file that was not pickled: put it in a folder with them, and load that")


def _contents(source: Path) -> tuple[str, dict[str, bytes]]:
    """The name to load, which is empty for a folder, and the files."""
    if source.is_dir():
        return "", {path.name: path.read_bytes() for path in source.iterdir() if path.is_file()}
    return source.name, {source.name: source.read_bytes()}


def _restore(folder: Path, name: str, files: dict[str, bytes]) -> Path:
    folder.mkdir()
    for file, contents in files.items():
        (folder / file).write_bytes(contents)
    return folder / name
