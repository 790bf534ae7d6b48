"""Files to bytes and text, for every reader."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import pyarrow as pa

from whyboard.engines.common.errors import WhyboardError

LARGEST_FILE = 2_000_000_000  # bytes, once unpacked
BLOCK, TRUSTED_BLOCKS = 1 << 24, 16
COMPRESSION = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
# Among all code pages, short Western files are often taken for Baltic or Chinese ones.
USUAL_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def file_type(path: Path) -> str:
    """The ending in lower case, under any compression: ".csv" for "a.CSV.gz"."""
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSION else path).suffix.lower()


def read_blocks(path: Path, limit: int = LARGEST_FILE) -> Iterator[bytes]:
    """The file's content, unpacked, a piece at a time."""
    if not path.is_file():
        raise WhyboardError(f"There is no file {str(path)!r}.")
    size = 0
    try:
        with pa.input_stream(str(path), compression=COMPRESSION.get(path.suffix.lower())) as stream:
            while max(size, path.stat().st_size) <= limit and (block := stream.read(BLOCK)):
                size += len(block)
                yield block
    except OSError as error:
        raise WhyboardError(f"Cannot read {path.name}: {error}.") from None
    if max(size, path.stat().st_size) > limit:
        raise WhyboardError(f"{path.name} is larger than the limit of {limit / 1e6:,.0f} MB.")


def read_bytes(path: Path, limit: int = LARGEST_FILE) -> bytes:
    blocks = read_blocks(path, limit)
    head = list(islice(blocks, TRUSTED_BLOCKS))
    # A small archive may unpack past the limit, so the rest is measured before any of it is kept.
    more = sum(1 for _ in blocks)
    return b"".join(read_blocks(path, limit) if more else head)


def read_text(path: Path, encoding: str | None = None, limit: int = LARGEST_FILE) -> str:
    """Unpacked and decoded, without a byte-order mark."""
    content = read_bytes(path, limit)
    if encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            raise WhyboardError(f"Cannot read {path.name} as {encoding}: {error}.") from None
    best = charset_normalizer.from_bytes(
        content, cp_isolation=USUAL_ENCODINGS, preemptive_behaviour=False, threshold=0.6
    ).best()
    if best is None:
        raise WhyboardError(
            f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or set `encoding`."
        )
    return str(best)
