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
_LINE_BREAK, _RANGE = re.compile(r"\r\n?|\n"), re.compile(r"\d+-\d+")

Sentence = tuple[str, str | None, str | None]  # its text, its id, and its source document in place of an author


def pieces(files: Sequence[File], request: Request, scratch: Scratch) -> list[Piece]:
    return of_files(functools.partial(_read, request), files)


def _read(request: Request, files: Sequence[File]) -> pa.Table:
    texts, encodings = zip(*(decode(file.read(), file.name, request.encoding) for file in files), strict=True)
    sentences = [
        list((_conllu if file.suffix == ".conllu" else _tweets)(_LINE_BREAK.split(text), file.name))
        for file, text in zip(files, texts, strict=True)
    ]
    table = text_table(("text", "sentence_id", "author"), list(itertools.chain.from_iterable(sentences)))
    table = standardise(table, request, "The treebank", origins(files), list(map(len, sentences)))
    return noted(table, encodings=encodings)


def tagged_words(conllu: str, name: str) -> list[tuple[str, str]]:
    """Each word as it was written, with the universal tags of its parts, separated by spaces."""
    words = list[tuple[str, str]]()
    for _, tokens in _sentences(_LINE_BREAK.split(conllu), name):
        last_part, runs_on = 0, False
        for number, form, _, tag, *_, more in tokens:
            is_part = number.isdigit() and int(number) <= last_part
            if "." in number:  # an elided word
                continue
            if not any(map(str.isalnum, form)) and not is_part:
                runs_on = False
                continue
            if _RANGE.fullmatch(number):
                last_part, tag = int(number.partition("-")[2]), ""
            before, tags = words.pop() if is_part or runs_on else ("", "")
            words.append((before if is_part else before + form, f"{tags} {tag}".strip()))
            if not is_part:  # scripts that have no spaces would make a sentence one word
                runs_on = "SpaceAfter=No" in more and form[-1] < "\u0e00"
    return words


def _sentences(lines: list[str], name: str) -> Iterator[tuple[dict[str, str], list[list[str]]]]:
    """The comments and the tokens of each."""
    for is_sentence, group in itertools.groupby(lines, lambda line: bool(line.strip())):
        block = list(group) if is_sentence else []
        comments = {found[1]: found[2] for line in block if (found := _COMMENT.fullmatch(line))}
        yield comments, [_cells(line, 10, name) for line in block if not line.startswith("#")]


def _conllu(lines: list[str], name: str) -> Iterator[Sentence]:
    document = None
    for comments, tokens in _sentences(lines, name):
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
