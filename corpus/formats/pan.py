"""The author profiling corpora of PAN 2015 and 2017 to 2019: an XML file for each author, and truth files."""

import functools
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..columns import Request
from ..decoding import decode
from ..entities import unescape_column
from ..errors import InputError
from ..files import File, Scratch, origins, printable
from ..pieces import Piece, batched, check_whole
from ..scanning import as_bytes, cdata_bounds, cut_at, is_utf8
from ..schema import TEXT, noted, standardise, with_rows
from ..twitter import is_retweet

Labels = dict[str, str | None]

_TRAITS = ("extroverted", "stable", "agreeable", "conscientious", "open")
_AGE = re.compile(r"(?i)\d+(s|\+|-\w+)?|xx-xx|")
# What PAN's own files have around their documents. Any other file goes to an XML parser.
_HEAD = re.compile(rb"(?:\xef\xbb\xbf)?(?:<\?xml[^<>]*>)?\s*<author\b([^<>]*)>\s*(<documents\b[^<>]*>)?")
_TAILS = [re.compile(rb"</author>\s*\Z"), re.compile(rb"</documents>\s*</author>\s*\Z")]
_LANGUAGE = re.compile(rb"""\blang=["']([^"']*)""")


def is_truth(file: File, head: bytes) -> bool:
    return b":::" in head[:200] or "truth" in file.base.lower()


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    authors = [file for file in files if file.suffix == ".xml"]
    if not authors:
        raise InputError(f"{files[0].name} is a PAN truth file. Name the folder that holds it and its XML files.")
    check_whole(authors)
    folders, ids = {file.folder for file in authors}, [printable(file.base[: -len(".xml")]) for file in authors]
    truth = _read_truth([file for file in files if file.suffix != ".xml"], folders, request)
    labels = [
        truth.get((file.folder, id_)) or truth.get((None, id_), {}) for file, id_ in zip(authors, ids, strict=True)
    ]
    names = dict.fromkeys(name for known in truth.values() for name in known)
    columns = {"author": list[str | None](ids)} | {name: [known.get(name) for known in labels] for name in names}

    where, sizes = "The PAN corpus" + ("" if truth else ", which came with no truth file,"), [f.size for f in authors]
    first, *rest = (
        Piece(
            functools.partial(
                _read, authors[run], {name: cells[run] for name, cells in columns.items()}, request, where
            ),
            sum(sizes[run]),
        )
        for run in batched(sizes)
    )
    absent = sorted({author for _, author in truth} - set(ids))
    notes = [f"Authors with a truth line but no XML file: {len(absent):,}, such as {absent[0]}."] if absent else []
    return [first.noting(notes=notes), *rest]


def _read_truth(files: Sequence[File], folders: set[str], request: Request) -> dict[tuple[str | None, str], Labels]:
    """Each author's labels, by folder and id. A truth file with no XML beside it, as in 2018, serves any folder."""
    truth: dict[tuple[str | None, str], Labels] = {}
    for file in files:
        numbered = enumerate(decode(file.read(), file.name, request.encoding)[0].splitlines(), 1)
        rows = {n: [cell.strip() for cell in line.split(":::")] for n, line in numbered if ":::" in line}
        if not rows:
            raise InputError(f"{file.name} has no line like ID:::LABEL, which a PAN truth file is made of.")
        width = len(next(iter(rows.values())))
        if odd := [number for number, row in rows.items() if len(row) != width]:
            raise InputError(f"{file.name}, line {odd[0]}: {len(rows[odd[0]])} fields, where the first has {width}.")
        names = _field_names([{row[at].lower() for row in rows.values()} for at in range(1, width)])
        for number, (author, *values) in rows.items():
            labels = {name: None if v.upper() == "XX-XX" else v for name, v in zip(names, values, strict=True)}
            earlier = truth.setdefault((file.folder if file.folder in folders else None, author), labels)
            if str(earlier).lower() != str(labels).lower():
                raise InputError(f"{file.name}, line {number}: author {author} has conflicting labels. Keep one line.")
    return truth


def _field_names(values: list[set[str]]) -> list[str]:
    """Truth files have no header, and each year its own fields."""
    if len(values) == 2 + len(_TRAITS):
        return ["gender", "age", *_TRAITS]
    if len(values) == 2 and not values[0].isdisjoint({"bot", "human"}):
        return ["kind", "gender"]
    if len(values) == 2:
        return ["gender", "age" if all(map(_AGE.fullmatch, values[1])) else "variety"]
    if len(values) == 1:
        return ["label" if values[0].isdisjoint({"m", "f", "male", "female"}) else "gender"]
    return [f"label_{number}" for number in range(1, len(values) + 1)]


def _read(files: Sequence[File], columns: dict[str, list[str | None]], request: Request, where: str) -> pa.Table:
    raws, encodings = [file.read() for file in files], ["utf-8"] * len(files)
    if request.encoding or not is_utf8(data := b"".join(raws)):
        decoded = (decode(raw, file.name, request.encoding) for raw, file in zip(raws, files, strict=True))
        raws, encodings = map(list, zip(*((text.encode(), used) for text, used in decoded), strict=True))
        data = b"".join(raws)

    starts, stops, languages = zip(*map(_body, raws), strict=True)
    offsets = np.cumsum([0, *map(len, raws[:-1])])
    bounds, lengths = cdata_bounds(as_bytes(data), offsets + starts, offsets + stops)
    table = pa.table({"text": cut_at(data, np.r_[0, bounds]).take(np.arange(1, len(bounds), 2))})
    if b"\r" in data:  # XML reads every line ending as a line feed
        table = pa.table({"text": pc.replace_substring(pc.replace_substring(table["text"], "\r\n", "\n"), "\r", "\n")})

    by_file, is_other, others = origins(files) | {"lang": list(languages)} | columns, lengths < 0, []
    for at in np.flatnonzero(is_other).tolist():
        texts, by_file["lang"][at] = _parse(raws[at], files[at].name)
        others += texts
        lengths[at] = len(texts)
    table = with_rows(table, pa.table({"text": pa.array(others, TEXT)}), np.flatnonzero(np.repeat(is_other, lengths)))
    table = table.append_column("retweet", is_retweet(table["text"]))
    table = standardise(unescape_column(table), request, where, by_file, lengths)
    bare = [f"{printable(file.base)} holds no document." for file, n in zip(files, lengths, strict=True) if not n]
    return noted(table, encodings=encodings, notes=bare)


def _body(raw: bytes) -> tuple[int, int, str | None]:
    """Where the documents start and stop, and their language. An unusual file gets a stretch that cannot be scanned."""
    head = _HEAD.match(raw)
    tail = head and _TAILS[bool(head[2])].search(raw, max(head.end(), len(raw) - 64))
    if not head or not tail:
        return 1, 0, None
    language = _LANGUAGE.search(head[1])
    return head.end(), tail.start(), language[1].decode() if language else None


def _parse(raw: bytes, name: str) -> tuple[list[str], str | None]:
    from defusedxml import DefusedXmlException, ElementTree

    try:
        root = ElementTree.fromstring(raw.decode().lstrip())
    except DefusedXmlException:
        raise InputError(f"{name} declares XML entities, which can expand without limit. Remove its DOCTYPE.") from None
    except ElementTree.ParseError as error:
        hint = " A blog file must be named ID.GENDER.AGE.INDUSTRY.SIGN.xml." if b"<post>" in raw else ""
        raise InputError(f"{name} is cut short or is not well-formed XML: {error}.{hint}") from None
    if root.tag != "author":
        raise InputError(
            f"{name} is neither a PAN file, which starts with <author>, "
            "nor named like a blog file: ID.GENDER.AGE.INDUSTRY.SIGN.xml."
        )
    return ["".join(document.itertext()).strip(" \t\r\n") for document in root.iter("document")], root.get("lang")
