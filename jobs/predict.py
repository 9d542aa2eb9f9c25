"""Label a corpus with the model of a finished run."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.selection import Selection, as_list
from ..corpus.sources import Sources, names_of
from . import likeness, runs
from .colors_model import ColorsModel
from .corpus_shares import estimate_shares
from .job import How, open_job
from .lexicon_model import LexiconModel
from .ngrams_model import NgramsModel
from .saved_model import SavedModel
from .sides import read_unlabelled, tally
from .stylometry_model import StylometryModel
from .winnow_model import WinnowModel

FILES = ("assignments.parquet", "authors.parquet")
_KINDS: tuple[type[SavedModel], ...] = LexiconModel, WinnowModel, ColorsModel, StylometryModel, NgramsModel
_MODELS = {kind.job: kind for kind in _KINDS}


@dataclass(frozen=True)
class Result:
    """What the output folder holds."""

    summary: dict[str, Any]
    assignments: pa.Table
    authors: pa.Table


def load_model(run_folder: runs.Folder) -> SavedModel:
    """The model of a finished run."""
    return _load(run_folder)[0]


def _load(run_folder: runs.Folder) -> tuple[SavedModel, dict[str, Any] | None]:
    """And the sketch of its corpus, if it has one."""
    path = Path(run_folder, "model.json").expanduser()
    saved = runs.read_json(path)
    try:
        (model := _MODELS[saved["job"]].from_json(saved)).check()
        return model, saved.get("sketch") and likeness.restored(saved["sketch"])
    except (KeyError, TypeError, AttributeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None


def run(
    run_folder: runs.Folder,
    inputs: Sources,
    *,
    text: str | None = None,
    author: str | None = None,
    colors: Sequence[str] = (),
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    **settings: Any,
) -> Result:
    """Give every row and author a class by the saved model. Nothing is refitted. `settings` are the fields of `How`."""
    how = How(**settings)
    (model, known), selection = _load(run_folder), Selection(text=text, author=author, encoding=encoding, sheet=sheet)
    with Path(run_folder, "model.json").expanduser().open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    request = replace(Request.of(selection), preferred=(model.columns["text"], model.columns["author"]))
    request = model.request(request, as_list(colors))
    if how.output is not None and Path(how.output, "model.json").expanduser().exists():
        raise InputError(f"{how.output} holds a model, which predictions must not replace. Choose another -o.")
    options = {
        "run": names_of(run_folder)[0],
        "text": text,
        "author": author,
        "colors": as_list(colors),
        "encoding": encoding,
        "sheet": selection.sheet,
    }

    with open_job(
        "predict", how, FILES, {"inputs": inputs}, request, options, given={"run": digest}, streams=True
    ) as job:
        runner, (corpus, roster) = job.runner, read_unlabelled(job, "inputs", model.keeps)
        read = tally(corpus, roster)
        model.review(runner, corpus, roster, read)
        tables = model.predict(runner, corpus, roster)
        answers = {"document": tables[0].predicted, "author": tables[1].predicted}
        shares = estimate_shares(runner, corpus, roster, model, known, answers, read["rows_are_authors"])
        summary = job.finish(options, input=read, predicted=answers["document"], **shares)
        return Result(summary, *job.write(FILES, tables, summary))
