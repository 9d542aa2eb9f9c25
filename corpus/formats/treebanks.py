"""Tagged text, a sentence to a row: CoNLL-U, and Darwish and colleagues' Arabic dialect tweets."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

import pyarrow as pa

from ..columns import Request
from ..decoding import decode
from ..errors import InputError
from ..files import File, Scratch, origins
from ..pieces import Piece, of_files
from ..schema import noted, standardise, text_table

TWEETS_HEADER = b"Fold\tSubFold\tSentID\tOrder\tWord\t"
_COMMENT = re.compile(r"# *([\w ]+?) *= *(.*)")

Sentence = tuple[str, str | None, str | None]  # its text, its id, and its source document in place of an author


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    sentences = [
        list((_conllu if file.suffix == ".conllu" else _tweets)(re.split(r"\r\n?|\n", text), file.name))
        for file, text in zip(files, texts, strict=True)
    ]
    table = text_table(("text", "sentence_id", "author"), list(itertools.chain.from_iterable(sentences)))
    table = standardise(table, request, "The treebank", origins(files), list(map(len, sentences)))
    return noted(table, encodings=encodings)


def _conllu(lines: list[str], name: str) -> Iterator[Sentence]:
    document = None
    for is_sentence, group in itertools.groupby(lines, lambda line: bool(line.strip())):
        block = list(group) if is_sentence else []
        comments = {found[1]: found[2] for line in block if (found := _COMMENT.fullmatch(line))}
        tokens = [_cells(line, 10, name) for line in block if not line.startswith("#")]
        document = comments.get("newdoc id", document)
        if tokens:
            words = " ".join(token[1] for token in tokens if token[0].isdigit())
            yield comments.get("text", words), comments.get("sent_id"), document


def _tweets(lines: list[str], name: str) -> Iterator[Sentence]:
    tokens = [_cells(line, 7, name) for line in lines[1:] if line.strip()]
    for number, tweet in itertools.groupby(tokens, lambda token: token[2]):
        yield " ".join(token[4] for token in tweet if token[4] != "EOS"), number, None


def _cells(line: str, width: int, name: str) -> list[str]:
    if len(cells := line.split("\t")) < width:
        raise InputError(f"{name} is cut short or damaged: {line[:60]!r} has {len(cells)} fields, not {width}.")
    return cells
