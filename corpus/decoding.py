"""From a file's bytes to text."""

import codecs
from collections.abc import Iterator

import numpy as np

from .errors import InputError
from .files import BLOCK_BYTES, File, Scratch, blocks_of

_SAMPLE_BYTES, _PAGE_BYTES = 256 << 10, 4 << 10


def detect(raw: bytes, name: str) -> str:
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, prefer_superset=True, encoding_era=era)["encoding"]
    if encoding is None and b"\0" in raw:
        raise InputError(
            f"{name} does not hold text. Give it its format's ending, or name its encoding with --encoding."
        )
    return (encoding or "utf-8").lower()  # chardet takes a short text with one control character for binary


def decode(raw: bytes, name: str, encoding: str | None) -> tuple[str, str]:
    """The text of a small file, and its encoding."""
    encoding = encoding or detect(raw, name)
    text = raw.decode(encoding, "replace").removeprefix("\ufeff")
    return text, "ascii" if len(text) == len(raw) and text.isascii() else encoding


def as_utf8(file: File, encoding: str | None, scratch: Scratch | None = None) -> tuple[File, str]:
    """A local file of any size as UTF-8 with no byte order mark, and its encoding. Without `scratch`, in memory."""
    sample = _telling_sample(file)
    encoding = encoding or detect(sample, file.name)
    if sample.isascii() and sample.decode(encoding, "replace") == sample.decode():
        return file, "ascii"
    if codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
        blocks = _recoded(file, encoding)
        file = scratch.keep(file, blocks) if scratch else file.holding(b"".join(blocks))
    mark = len(codecs.BOM_UTF8) if file.view()[:3].to_pybytes() == codecs.BOM_UTF8 else 0
    if file.data is not None:
        return file.holding(file.data[mark:]), encoding
    return file._replace(offset=file.offset + mark, size=file.size - mark), encoding


def _telling_sample(file: File) -> bytes:
    """The stretch from the first byte that is not ASCII, which may come late. ASCII tells a detector nothing."""
    for start in range(0, file.size, 8 * BLOCK_BYTES):
        view = file.view()[start:]
        for page in range(0, min(len(view), 8 * BLOCK_BYTES), _SAMPLE_BYTES):
            if (window := np.frombuffer(view[page:][:_SAMPLE_BYTES], np.uint8)).max() > 127:
                first = page + int(np.argmax(window > 127)) // _PAGE_BYTES * _PAGE_BYTES
                return view[first:][:_SAMPLE_BYTES].to_pybytes()
    return file.view()[:_PAGE_BYTES].to_pybytes()


def _recoded(file: File, encoding: str) -> Iterator[bytes]:
    try:
        with file.open() as stream:
            for text in codecs.iterdecode(blocks_of(stream), encoding, "replace"):
                yield text.encode(errors="replace")
    except UnicodeError as error:
        raise InputError(f"{file.name} is not in {encoding}: {error}. Change or leave out --encoding.") from None
