"""Which format each file is in."""

import re
from collections.abc import Sequence

from .columns import Request
from .decoding import decode
from .errors import InputError
from .files import File
from .formats import ambient, arff, blogs, delimited, feeds, jsonlines, pan, parquet, texts, treebanks, workbooks

READERS = {
    "AMBIENT": ambient.pieces,
    "ARFF": arff.pieces,
    "blog": blogs.pieces,
    "CSV": delimited.pieces,
    "feed": feeds.pieces,
    "JSON": jsonlines.pieces,
    "PAN": pan.pieces,
    "Parquet": parquet.pieces,
    "text": texts.pieces,
    "treebank": treebanks.pieces,
    "xlsx": workbooks.pieces,
}
_SUFFIXES = {
    ".arff": "ARFF",
    ".conllu": "treebank",
    ".txt": "text",
    ".xml": "PAN",
    **dict.fromkeys([".csv", ".tsv", ".tab"], "CSV"),
    **dict.fromkeys([".rss", ".atom", ".rdf"], "feed"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON"),
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
    **dict.fromkeys([".xlsx", ".xlsm"], "xlsx"),
}
KNOWN = (
    "sociolect reads .csv, .tsv, .jsonl, .json, .parquet, .xlsx, .arff, .txt, .conllu, .rss, .atom and PAN or blog "
    ".xml files, also inside .zip, .tar, .gz, .bz2, .xz and .zst"
)
_ABOUT = re.compile(
    r"(?:(?i:read[._ -]?me|licen[sc]e|copying|changelog)|(?:README|LICENSE)[_-][\w.-]+)(?i:\.txt|\.md)?"
)
_FEW = 3  # text files, which beside other data are taken for its notes
_HEAD_BYTES = 256 << 10


def is_about_the_data(file: File) -> bool:
    return bool(_ABOUT.fullmatch(file.base))


def kinds_of(files: Sequence[File], request: Request, in_folder: bool) -> list[str | None]:
    """A key of `READERS` for each file, or None. What a `.txt` file is depends on its neighbours."""
    kinds = [_by_name(file, len(files)) for file in files]
    plain = {at: files[at] for at, kind in enumerate(kinds) if kind == "text"}
    xml = [files[at] for at, kind in enumerate(kinds) if kind == "PAN"]
    if xml and feeds.is_feed(_head(xml[0], request)):
        kinds = ["feed" if kind == "PAN" else kind for kind in kinds]
    if "PAN" in kinds or "blog" in kinds:
        found = {at: "PAN" if pan.is_truth(file, _head(file, request)) else None for at, file in plain.items()}
    elif any(file.base.lower() == "strel.txt" for file in plain.values()):
        found = {at: "AMBIENT" if file.base.lower() in ambient.NAMES else None for at, file in plain.items()}
    else:
        spread = list(plain.values())[:: 1 + len(plain) // 7]
        judged = {_by_content(file, len(plain), request) for file in spread}
        kind = judged.pop() if len(judged) == 1 else "text"
        are_notes = in_folder and kind == "text" and len(plain) <= _FEW and set(kinds) - {"text", None}
        found = dict.fromkeys(plain, None if are_notes else kind)
    return [found.get(at, kind) for at, kind in enumerate(kinds)]


def _by_name(file: File, n_files: int) -> str | None:
    if n_files > 1 and is_about_the_data(file):
        return None
    kind = _SUFFIXES.get(file.suffix or (".txt" if n_files == 1 else ""))
    return "blog" if kind == "PAN" and blogs.is_blog(file) else kind


def _by_content(file: File, n_files: int, request: Request) -> str:
    head = _head(file, request)
    if head.startswith(treebanks.TWEETS_HEADER):
        return "treebank"
    if re.match(rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', head) or (
        request.results and re.match(rb'\s*\[\s*"[^"\n]*"\s*,', head)
    ):
        return "JSON"
    if feeds.is_feed(head):
        return "feed"
    if delimited.is_table(head, request, is_alone=n_files == 1):
        return "CSV"
    if not file.suffix and not request.results:
        raise unknown(file)
    return "text"


def unknown(file: File) -> InputError:
    remedy = " Save it as .xlsx or .csv." if file.suffix in (".xls", ".ods", ".numbers") else ""
    return InputError(f"{file.name} is not a kind of file that is known by its name.{remedy} {KNOWN}.")


def _head(file: File, request: Request) -> bytes:
    with file.open() as stream:
        return decode(stream.read(_HEAD_BYTES), file.name, request.encoding)[0].encode()
