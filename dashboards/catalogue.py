"""What a server offers: the examples, or spec files and folders of them."""

import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from whyboard.engines.common.errors import WhyboardError
from whyboard.registry import ANALYSES, EXAMPLES


@dataclass(frozen=True)
class Entry:
    title: str
    description: str
    open: Callable[[], Any]  # gives a spec of its own to each caller
    error: str = ""


class Catalogue:
    """Files are read anew for every page, so edits are picked up."""

    def __init__(self, paths: Sequence[Path], trust: bool = False) -> None:
        self.paths, self.trust = [path.absolute() for path in paths], trust
        for path in self.paths:
            if not path.is_dir():
                self._load(path)

    @property
    def single(self) -> bool:
        return len(self.paths) == 1 and not self.paths[0].is_dir()

    def names(self) -> list[str]:
        return list(self._files() if self.paths else EXAMPLES)

    def entry(self, name: str) -> Entry:
        if name not in self.names():
            raise WhyboardError("There is no such analysis here. It may have been renamed or removed.")
        if not self.paths:
            return _example(name)
        path = self._files()[name]
        try:
            spec = self._load(path)
        except WhyboardError as error:
            return Entry(path.name, "", partial(self._load, path), str(error))
        analysis = ANALYSES[spec.kind]
        return Entry(
            spec.title or path.stem, f"{analysis.title}, from {path.name}", spec.clone, analysis.obstacle
        )

    def one_of_each_kind(self) -> dict[str, Callable[[], Any]]:
        """What to get ready beforehand. Users' own specs could take long, so for those it is the kind's example."""
        kinds = {self._load(path).kind for path in self.paths if not path.is_dir()}
        everything = not self.paths or any(path.is_dir() for path in self.paths)
        examples = {kind: _example(kind) for kind in ANALYSES if everything or kind in kinds}
        return {kind: entry.open for kind, entry in examples.items() if not entry.error}

    def _load(self, path: Path) -> Any:
        from whyboard.specs.files import load

        return load(path, trust=self.trust)

    def _files(self) -> dict[str, Path]:
        files: dict[str, Path] = {}
        for path in self.paths:
            inside = (
                [f for f in sorted(path.iterdir()) if f.suffix.lower() == ".toml" and f.is_file()]
                if path.is_dir()
                else [path]
            )
            for file in inside:
                if file.name != "pyproject.toml" and not file.name.startswith("."):
                    files[file.stem if file.stem not in files else _long_name(file)] = file
        return files


def _example(name: str) -> Entry:
    example = EXAMPLES[name]
    return Entry(example.title, example.question, example.spec, ANALYSES[example.kind].obstacle)


def _long_name(file: Path) -> str:
    """For the second file of a name. It does not change as other files come and go, so links last."""
    return f"{file.stem}-{zlib.crc32(os.fsencode(file)):08x}"
