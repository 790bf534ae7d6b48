"""What a spec may say about a network, and the one way from that to the network."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from whyboard.engines.bayes.network import Network
from whyboard.engines.common.errors import WhyboardError, unknown
from whyboard.specs.fingerprint import fingerprint
from whyboard.specs.settings import Source, as_list, as_name, as_pairs, wrong
from whyboard.specs.sources.columns import cell_text
from whyboard.specs.sources.networks.agena import read_agena
from whyboard.specs.sources.networks.bif import bif_text, read_bif
from whyboard.specs.sources.networks.examples import asia, shipped_file
from whyboard.specs.sources.networks.hugin import read_hugin
from whyboard.specs.sources.networks.learned import learn_network
from whyboard.specs.sources.networks.netica import read_netica
from whyboard.specs.sources.networks.objects import from_pgmpy
from whyboard.specs.sources.networks.xml_formats import read_xml
from whyboard.specs.sources.table_options import as_table
from whyboard.specs.sources.text import COMPRESSION, file_type, read_text
from whyboard.specs.values import Entries, FilePath, Held, Items, freeze
from whyboard.specs.writing import replacing

LARGEST_FILE = 200_000_000
KEYS = ("edges", "data", "variables", "states", "smoothing")
# By how the text begins, since endings such as .xml and .txt say nothing.
READERS: list[tuple[str, Callable[[str], Network]]] = [
    (r"\A\s*<", read_xml),
    (r"\A\s*\{", read_agena),
    (r"^[ \t]*bnet\s+\w+\s*\{", read_netica),
    (r"^[ \t]*(net|class[ \t]+\w+|(\w+[ \t]+)?node[ \t]+\w+)\s*\{", read_hugin),
    (r"^[ \t]*(network|variable)\b", read_bif),
]
ENDINGS = {".bif": read_bif, ".net": read_hugin, ".dne": read_netica, ".dnet": read_netica}
BINARY = {".neta": ".dne", ".hkb": ".net", ".cmp": ".cmpx"}


class HeldNetwork(Held):
    def store(self, stem: Path) -> FilePath:
        path = stem.with_name(f"{stem.name}.bif")
        write_bif(self.value, path)
        return FilePath(path)


class NetworkInput(Source):
    def convert(self, value: Any, folder: Path | None) -> Any:
        if isinstance(value, HeldNetwork):
            return value
        if isinstance(value, str | os.PathLike):
            return FilePath.of(value, folder)
        if isinstance(value, Mapping) and set(value) == {"example"}:
            return Entries(example=as_name(value["example"]))
        if isinstance(value, Mapping):
            return _learning_options(value, folder)
        if (
            not isinstance(value, Network)
            and not type(value).__module__.startswith("pgmpy")
            and not hasattr(value, "get_cpds")
        ):
            raise wrong("a file's path, a pgmpy model, or { edges, data }", value)
        # Copied now, so that a later edit of the model cannot pass unnoticed.
        network = value if isinstance(value, Network) else from_pgmpy(value)
        return HeldNetwork(network, fingerprint(network))


def _learning_options(value: Mapping[str, Any], folder: Path | None) -> Entries:
    for key in value:
        if key not in KEYS:
            raise unknown("key", key, KEYS, "a network's settings")
    if value.get("edges") is None or value.get("data") is None:
        raise WhyboardError("needs both `edges` and `data`, or `example` alone")
    edges = value["edges"]
    options = {
        "edges": FilePath.of(edges, folder) if isinstance(edges, str | os.PathLike) else as_pairs(edges),
        "data": as_table(value["data"], folder),
    }
    if "variables" in value:
        options["variables"] = Items(map(as_name, as_list(value["variables"], "a list for `variables`")))
    if "states" in value:
        if not isinstance(value["states"], Mapping):
            raise wrong("a mapping of columns to lists for `states`", value["states"])
        options["states"] = Entries(
            {
                str(k): Items(map(cell_text, as_list(v, "a list of states")))
                for k, v in value["states"].items()
            }
        )
    if "smoothing" in value:
        options["smoothing"] = smoothing = freeze(value["smoothing"])
        if not isinstance(smoothing, int | float) or not 0 <= smoothing < 1e12:
            raise wrong("a number from 0 for `smoothing`", smoothing)
    return Entries(options)


def read_network(source: Any) -> Network:
    """From a path, or from any accepted value of a `NetworkInput`."""
    if source is None:
        raise WhyboardError("`network` is not set. Give it a network file's path or a pgmpy model.")
    if isinstance(source, Network):
        return source
    if isinstance(source, Mapping) and "example" in source:
        return asia() if source["example"] == "asia" else _read_file(shipped_file(source["example"]))
    if isinstance(source, Mapping):
        return learn_network(source)
    return _read_file(Path(source))


def write_bif(network: Network, path: Path) -> None:
    packing = COMPRESSION.get(path.suffix.lower())
    with replacing(path) as temporary, pa.output_stream(str(temporary), compression=packing) as stream:
        stream.write(bif_text(network).encode())


def _read_file(path: Path) -> Network:
    if (ending := file_type(path)) in BINARY:
        raise WhyboardError(f"{path.name} is in a closed format. Save it as {BINARY[ending]} from its tool.")
    text = read_text(path, limit=LARGEST_FILE).replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", text)  # An accent may be written in two ways within one file.
    readers = (
        reader for start, reader in READERS if re.search(start, text[:20_000], re.MULTILINE | re.IGNORECASE)
    )
    reader = next(readers, ENDINGS.get(ending))
    if reader is None:
        raise WhyboardError(
            f"{path.name} is not a network in BIF, XMLBIF, Hugin NET, GeNIe XDSL, Netica DNE or AgenaRisk CMPX."
        )
    try:
        return reader(text)
    except WhyboardError as error:
        raise WhyboardError(f"{path.name}: {error}") from None
