"""Label a corpus with the model of a finished run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from ..cluster.runner import Progress, open_runner
from ..corpus import InputError
from ..corpus.columns import Request
from ..corpus.errors import some
from ..corpus.selection import Selection, as_list
from ..corpus.sources import Sources, names_of, open_corpus
from ..kernels.engines import Backend
from . import activity, likeness, runs
from .assignments import predicted_counts, with_files
from .colors_model import ColorsModel
from .corpus_shares import estimate_shares
from .lexicon_model import LexiconModel
from .ngrams_model import NgramsModel
from .profiles import tally_colors
from .sides import read_unlabelled, tally
from .stylometry_model import StylometryModel
from .winnow_model import WinnowModel

FILES = ("assignments.parquet", "authors.parquet")
Model = LexiconModel | WinnowModel | ColorsModel | StylometryModel | NgramsModel
_MODELS: dict[str, type[Model]] = {
    "lexicon": LexiconModel,
    "winnow": WinnowModel,
    "colors": ColorsModel,
    "stylometry": StylometryModel,
    "ngrams": NgramsModel,
}


@dataclass(frozen=True)
class Result:
    """What the output folder holds."""

    summary: dict[str, Any]
    assignments: pa.Table
    authors: pa.Table


def load_model(run_folder: runs.Folder) -> Model:
    """The model of a finished run."""
    return _load(run_folder)[0]


def _load(run_folder: runs.Folder) -> tuple[Model, dict[str, Any] | None]:
    """And the sketch of its corpus, if it has one."""
    path = Path(run_folder, "model.json").expanduser()
    saved = runs.read_json(path)
    try:
        if sketch := saved.get("sketch"):
            likeness.differences(sketch, sketch | {"buckets": sketch["buckets"][:2]}, "author")  # fails if damaged
            sketch["texts"] = [int(text) for text in sketch["texts"]]
        return _MODELS[saved["job"]].from_json(saved), sketch
    except (KeyError, TypeError, AttributeError, ValueError, IndexError) as error:
        raise InputError(f"{path} is damaged: {error!r}.") from None


def run(
    run_folder: runs.Folder,
    inputs: Sources,
    *,
    output: runs.Folder | None = None,
    overwrite: bool = False,
    text: str | None = None,
    author: str | None = None,
    colors: Sequence[str] = (),
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    backend: Backend = "auto",
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> Result:
    """Give every row and author a class by the saved model. Nothing is refitted."""
    (model, known), selection = _load(run_folder), Selection(text=text, author=author, encoding=encoding, sheet=sheet)
    request = replace(Request.of(selection), preferred=(model.columns["text"], model.columns["author"]))
    if isinstance(model, ColorsModel):
        request = model.request(request, as_list(colors))
    elif colors:
        raise InputError("--colors applies only to a run of `sociolect colors`.")
    profile = model.measures.profile if isinstance(model, StylometryModel) else []
    request = replace(request, activity=bool(profile))
    if output is not None and Path(output, "model.json").expanduser().exists():
        raise InputError(f"{output} holds a model, which predictions must not replace. Choose another -o.")
    output = runs.choose_folder(output, overwrite, FILES, [inputs])

    with open_corpus(inputs, request) as pieces, open_runner(backend, workers, scheduler, progress) as runner:
        corpus, roster = read_unlabelled(runner, pieces, "count", model.keeps)
        read = tally(corpus, roster)
        if request.colors:
            tally_colors(corpus, roster, [read], list(dict(request.colors)))
        if profile and (lacking := sorted(set(profile) - set(activity.usable(corpus.rows, roster, [read])))):
            read["notes"].insert(
                0, f"The model was scored with {some(lacking)}, which are missing here. It will do worse."
            )
        if isinstance(model, StylometryModel):
            model.measures.check_language(runner, corpus, roster.order[roster.used[roster.order]], read["notes"])
        by_row, by_author = model.predict(runner, corpus, roster)
        tables = with_files(by_row, corpus.rows), by_author
        shares = estimate_shares(runner, corpus, roster, model, known, *tables, read["rows_are_authors"])

    options = {"run": names_of(run_folder)[0], "inputs": names_of(inputs), "text": text, "author": author}
    summary = runs.summarise(
        "predict",
        options | {"colors": as_list(colors), "encoding": encoding, "sheet": selection.sheet},
        runner,
        input=read,
        predicted=predicted_counts(tables[0]),
        **shares,
    )
    if output is not None:
        runs.write_folder(output, overwrite, dict(zip(FILES, tables, strict=True)), summary)
    return Result(summary, *tables)
