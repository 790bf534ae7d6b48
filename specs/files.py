"""Spec files: TOML whose keys are the parameter names. Loading one runs no code."""

import os
import re
import textwrap
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from whyboard import registry
from whyboard.engines.common.errors import WhyboardError
from whyboard.specs.base import Spec
from whyboard.specs.sources.text import read_text
from whyboard.specs.values import FilePath, Held
from whyboard.specs.writing import replacing

FORMAT = 1
LARGEST_FILE = 5_000_000
# Closing quotes are optional, so that text without them is scanned once.
QUOTED_OR_SPACE = re.compile(
    r"""("{3}(?s:\\(?:.|\Z)|[^\\])*?(?:"{3}|\Z)|'{3}(?s:.)*?(?:'{3}|\Z)|"(?:\\.|[^"\\\n])*"?|'[^'\n]*'?|#.*)|\xa0"""
)


def load(path: str | os.PathLike, *, trust: bool = False) -> Spec:
    """Open a spec file. `trust` allows the models that it names to run code."""
    file = Path(FilePath.of(path))
    text = read_text(file, limit=LARGEST_FILE)
    try:
        values = parse(text).unwrap()
        if "kind" not in values:
            raise WhyboardError(
                f'`kind` is missing. Add a line such as: kind = "{next(iter(registry.ANALYSES))}"'
            )
        _check_format(values.pop("format", FORMAT))
        spec_class = registry.analysis(values.pop("kind")).spec_class()
        accepted: dict[str, Any] = {}
        for name, value in values.items():
            try:
                accepted |= spec_class.accept({name: value}, file.parent)
            except WhyboardError as error:
                raise WhyboardError(f"{error}{_quoted_line(text, name)}") from None
    except WhyboardError as error:
        raise WhyboardError(f"{file.name}: {error}") from None
    spec = spec_class(trust=trust, **accepted)
    spec._origin = file, text
    return spec


def parse(text: str) -> tomlkit.TOMLDocument:
    # Text copied from a page or a mail has no-break spaces, which mean spaces outside quotes.
    text = QUOTED_OR_SPACE.sub(lambda found: found[1] or " ", re.sub(r"\r(?!\n)", "\n", text))
    try:
        return tomlkit.parse(text)
    except (TOMLKitError, RecursionError) as error:
        hint = " Write a Windows path with / or in 'single quotes'." if "\\" in text else ""
        hint += ' Use straight quotes: ".' if re.search("[“”]", text) else ""
        hint += " Remove the lines of ```." if "```" in text else ""
        raise WhyboardError(f"This is not valid TOML: {error}.{hint}") from None


def _check_format(number: object) -> None:
    if not isinstance(number, int) or isinstance(number, bool) or number < 1:
        raise WhyboardError(f"`format` must be a whole number from 1, not {number!r}.")
    if number > FORMAT:
        raise WhyboardError(
            f"It has format {number}, and this whyboard reads up to {FORMAT}. Upgrade whyboard."
        )


def _quoted_line(text: str, key: str) -> str:
    for number, line in enumerate(text.splitlines(), 1):
        if re.match(rf"\s*\[*\s*[\"']?{re.escape(key)}\b", line):
            return f"\n  line {number}: {line.strip()[:100]}"
    return ""


def save(spec: Spec, path: Path) -> None:
    file = Path(FilePath.of(path))
    origin, text = spec._origin or (file, "")
    if file.is_file() and (replaced := _spec_text(file)) and (origin == file or not text):
        text = replaced
    document = parse(text)

    def stand_in(value: FilePath | Held) -> Any:
        if isinstance(value, Held):
            # Named by content, so that no spec's data is ever overwritten by other data.
            return plain(value.store(file.with_name(f"{file.stem}.{value.key[:10]}")), stand_in)
        return _relative(value, file.parent)

    _merge(document, {"format": FORMAT, "kind": spec.kind} | plain(spec.values(), stand_in), type(spec))
    with replacing(file) as temporary:
        temporary.write_text(tomlkit.dumps(document), encoding="utf-8", newline="")
    spec._origin = file, tomlkit.dumps(document)


def _spec_text(file: Path) -> str:
    """The text of a file that is about to be replaced, which must be a spec or empty."""
    try:
        text = read_text(file, limit=LARGEST_FILE)
        document = parse(text)
    except WhyboardError:
        raise WhyboardError(
            f"{file.name} exists and is not TOML. Mend it, or save under another name."
        ) from None
    if document and "kind" not in document:
        raise WhyboardError(f"{file.name} exists and is not a spec. Save under another name.")
    return text


def refuse_to_replace(outputs: list[Path], values: Mapping[str, Any]) -> None:
    """No output may take the place of a file that these parameters name."""
    inputs: set[Path] = set()

    def note(source: FilePath | Held) -> None:
        with suppress(WhyboardError):  # a saved analysis's file may have gone
            inputs.update(file.resolve() for file in (source.files() if isinstance(source, FilePath) else ()))

    plain(values, note)
    for path in outputs:
        if path.resolve() in inputs:
            raise WhyboardError(f"That would replace {path}, which the spec reads. Name another folder.")


def _relative(path: str, folder: Path) -> str:
    # Resolved, since `..` out of a linked folder leads to the parent of its target.
    target = Path(path).parent.resolve() / Path(path).name
    same_drive = target.anchor == folder.resolve().anchor
    return Path(os.path.relpath(target, folder.resolve()) if same_drive else target).as_posix()


def plain(value: Any, stand_in: Callable[[FilePath | Held], Any]) -> Any:
    """Lists, dicts and scalars, with `stand_in` deciding what a file or an object becomes."""
    if isinstance(value, FilePath | Held):
        return stand_in(value)
    if isinstance(value, Mapping):
        return {key: plain(item, stand_in) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, stand_in) for item in value]
    return value


def _merge(document: Any, values: dict[str, Any], spec_class: type[Spec]) -> None:
    """Bring a document up to date. Keys that are right already keep their layout and comments."""
    defaults = spec_class.with_defaults({})
    written = {
        name: value
        for name, value in values.items()
        if value is not None and (name in document or value != defaults.get(name))
    }
    _merge_table(document, written, headers=0)


def _merge_table(table: Any, values: Mapping[str, Any], headers: int) -> None:
    for key in [key for key in table if key not in values]:
        del table[key]
    for key, value in values.items():
        old = table.get(key)
        # Saved analyses read best as [saved.name] sections, and everything else on one line.
        depth = 2 if key == "saved" and isinstance(table, tomlkit.TOMLDocument) else headers
        if old is not None and _same(tomlkit.item(old).unwrap(), value):
            continue
        if isinstance(value, dict) and (isinstance(old, dict) or depth):
            if not isinstance(old, dict):
                table[key] = tomlkit.table(is_super_table=depth == 2)
            if not isinstance(table[key], tomlkit.items.InlineTable):
                _merge_table(table[key], value, max(depth - 1, 0))
                continue
        table[key] = inline(value)


def _same(old: Any, new: Any) -> bool:
    return bool(old == new) and (not isinstance(new, dict) or list(old) == list(new))


def inline(value: Any) -> Any:
    """A TOML item that fits on the right of an equals sign."""
    if value is None:
        raise WhyboardError("TOML cannot store None inside a list or a mapping. Leave that entry out.")
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update({key: inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list | tuple):
        array = tomlkit.array()
        array.extend(map(inline, value))
        return array
    return tomlkit.item(value)


def parse_value(text: str) -> Any:
    """One TOML value. A bare word is taken as text."""
    try:
        return tomlkit.value(text.strip()).unwrap()
    except (TOMLKitError, RecursionError) as error:
        if re.match(r"\s*[\[{\"']", text):
            raise WhyboardError(f"{text[:60]!r} is not a TOML value: {error}.") from None
        return text.strip()


def dumps(spec_class: type[Spec], values: Mapping[str, Any]) -> str:
    """TOML for people to read, with files reduced to their names."""
    shown = plain(values, lambda value: Path(value).name if isinstance(value, str) else repr(value))
    document = tomlkit.document()
    _merge(document, shown, spec_class)
    return tomlkit.dumps(document)


def portable(spec: Spec) -> str:
    """A spec file for the folder that the spec came from, or else for the folder of its data."""

    def stand_in(value: FilePath | Held) -> str:
        if isinstance(value, Held):
            raise WhyboardError(
                "This spec holds data that is in memory only. In Python, `spec.save` writes both."
            )
        return _relative(value, spec._origin[0].parent) if spec._origin else Path(value).name

    return dumps(type(spec), {"format": FORMAT, "kind": spec.kind} | plain(spec.values(), stand_in))


def template(kind: str, file: Path, folder: Path) -> str:
    """A commented spec for a data file, to be saved in `folder`."""
    spec_class = registry.analysis(kind).spec_class()
    guessed = plain(spec_class.accept(spec_class.guess(file)), lambda path: _relative(str(path), folder))
    given, others = [f"format = {FORMAT}", f'kind = "{kind}"'], []
    for name, setting in spec_class.settings().items():
        comment = ["", *textwrap.wrap(setting.doc, 100, initial_indent="# ", subsequent_indent="# ")]
        if guessed.get(name) is not None:
            given += [*comment, f"{name} = {inline(guessed[name]).as_string()}"]
        elif name != "saved":
            default = "" if setting.default is None else f" {inline(setting.default).as_string()}"
            others += [*comment, f"# {name} ={default}"]
    return "\n".join(["# The columns are guessed. Check them.", *given, *others, ""])
