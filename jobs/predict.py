"""Label a corpus with the model of a finished run."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..cluster import wordlists as passes
from ..cluster.runner import Progress, open_runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.selection import Selection
from ..corpus.sources import Sources, names_of, open_corpus
from ..kernels.engines import Backend
from ..kernels.words import UNICODE_VERSION
from . import runs
from .lexicon_model import LexiconModel, predicted_counts
from .sides import read_unlabelled, tally, with_files

FILES = ("assignments.parquet", "authors.parquet")


@dataclass(frozen=True)
class Result:
    """What the output folder holds."""

    summary: dict[str, Any]
    assignments: pa.Table
    authors: pa.Table


def load_model(run_folder: runs.Folder) -> LexiconModel:
    """The model of a finished run."""
    path = Path(run_folder, "model.json").expanduser()
    try:
        model = LexiconModel.from_json(runs.read_json(path))
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None
    if model.unicode != UNICODE_VERSION:
        logging.getLogger("sociolect").info(
            "The model knew Unicode %s and this Python knows %s: characters that only one has may split otherwise.",
            model.unicode,
            UNICODE_VERSION,
        )
    return model


def run(
    run_folder: runs.Folder,
    inputs: Sources,
    *,
    output: runs.Folder | None = None,
    overwrite: bool = False,
    text: str | None = None,
    author: str | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Result:
    """Put every row and author into the saved clusters. Nothing is refitted."""
    model, selection = load_model(run_folder), Selection(text=text, author=author, encoding=encoding, sheet=sheet)
    request = replace(Request.of(selection), preferred=(model.columns["text"], model.columns["author"]))
    if output is not None and Path(output, "model.json").expanduser().exists():
        raise InputError(f"{output} holds a model, which predictions must not replace. Choose another -o.")
    output = runs.choose_folder(output, overwrite, FILES, [inputs])

    with open_corpus(inputs, request) as pieces, open_runner(backend, workers, scheduler, progress) as runner:
        corpus, roster = read_unlabelled(runner, pieces, "count")
        with runner.stage("assign", "numpy"):
            lists = list(model.lists.values())
            selected = passes.select_words(runner, corpus, pc.unique(pa.concat_arrays(lists)))
            by_row, by_author = model.assignments(roster, corpus.words, passes.list_hits(runner, selected, lists))
            tables = with_files(by_row, corpus), by_author

    options = {"run": names_of(run_folder)[0], "inputs": names_of(inputs), "text": text, "author": author}
    summary = runs.summarise(
        "predict",
        options | {"encoding": encoding, "sheet": selection.sheet},
        runner,
        input=tally(corpus, roster),
        predicted=predicted_counts(tables[0]),
    )
    if output is not None:
        runs.write_folder(output, overwrite, dict(zip(FILES, tables, strict=True)), summary)
    return Result(summary, *tables)
