"""What a run of `ngrams` saves: its n-grams, their idf and weights, and the calibration of its margins."""

import functools
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed

from ..cluster.authors import Batch, batch_authors, sampling_notes
from ..cluster.partitions import Counted
from ..cluster.runner import Runner
from ..corpus.roster import Roster
from ..kernels.buffers import Strings
from ..kernels.calibration import Calibration
from ..kernels.engines import Backend, use_gpu
from ..kernels.ngrams.blocks import Blocks
from ..kernels.ngrams.recipe import Recipe
from ..kernels.ngrams.svm import SparseSVM, modelled_classes
from .assignments import Assigner, author_means, highest, score_columns
from .runs import FORMAT, Table
from .saved_model import SavedModel


@dataclass(frozen=True)
class Units:
    """The rows of the matrix, batch after batch: authors, or documents."""

    rows: np.ndarray  # of the corpus: the document, or one of the author's
    authors: np.ndarray

    @classmethod
    def of(cls, batches: list[Batch], roster: Roster, per_document: bool) -> Units:
        rows = np.concatenate([batch.rows if per_document else batch.rows[batch.bounds[:-1]] for batch in batches])
        return cls(rows, roster.author[rows])


@dataclass(frozen=True)
class NgramsModel(SavedModel):
    classes: list[str]
    recipe: Recipe
    ngrams: list[pa.Array]  # by block
    svm: SparseSVM
    calibrations: dict[str, Calibration]  # by unit
    columns: dict[str, str | None]
    confusion: dict[str, Any]

    job = "ngrams"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "job": self.job,
            **{name: getattr(self, name) for name in ("classes", "columns", "confusion")},
            "recipe": asdict(self.recipe),
            "calibrations": {unit: own.to_json() for unit, own in self.calibrations.items()},
            "svm": self.svm.to_json(),
            "ngrams": [block.to_pylist() for block in self.ngrams],
        }

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> NgramsModel:
        recipe, svm, classes = Recipe(**saved["recipe"]), SparseSVM.from_json(saved["svm"]), saved["classes"]
        ngrams = [pa.array(block, pa.large_string()) for block in saved["ngrams"]]
        n_columns, n_sides = sum(map(len, ngrams)), len(modelled_classes(len(classes)))
        shapes = svm.idf.shape, svm.weights.shape, svm.biases.shape, svm.lengths.shape, len(ngrams)
        if shapes != ((n_columns,), (n_columns, n_sides), (n_sides,), (len(recipe.blocks),), len(recipe.blocks)):
            raise ValueError("its weights do not match its n-grams and classes")
        units = ["author", *["document"] * recipe.per_document]
        calibrations = {unit: Calibration.from_json(saved["calibrations"][unit]) for unit in units}
        return cls(classes, recipe, ngrams, svm, calibrations, saved["columns"], saved["confusion"])

    def review(self, runner: Runner, corpus: Counted, roster: Roster, read: dict[str, Any]) -> None:
        read["notes"] += [] if self.recipe.per_document else sampling_notes(corpus, roster)

    def predict(self, runner: Runner, corpus: Counted, roster: Roster) -> tuple[Table, Table]:
        with runner.stage("assign") as stage:
            batches = batch_authors(corpus, roster, by_document=self.recipe.per_document)
            model = delayed(self, traverse=False)
            tasks = [model.margins(batch.texts, batch.bounds, runner.backend, corpus.n_bytes) for batch in batches]
            found, engines = zip(*runner.compute(tasks), strict=True)
            stage.engines.update(engines)
            units, margins = Units.of(batches, roster, self.recipe.per_document), np.concatenate(found)
            by_unit = {"author": author_means(margins, units.authors)[0], "document": margins}
            probabilities = {unit: own.probabilities(by_unit[unit]) for unit, own in self.calibrations.items()}
            return self.assignments(Assigner(runner, corpus, roster), units, probabilities)

    def margins(self, texts: Strings, bounds: np.ndarray, backend: Backend, n_bytes: int) -> tuple[np.ndarray, str]:
        gpu, firsts = use_gpu(backend, "ngrams", n_bytes), np.cumsum([0, *map(len, self.ngrams)]).tolist()
        blocks = [own for symbol in self.recipe.symbols for own in self.recipe.count(symbol, texts, bounds, gpu)]
        targets = [
            pc.add(pc.index_in(own.words, known), first).fill_null(-1).to_numpy()
            for own, known, first in zip(blocks, self.ngrams, firsts, strict=False)
        ]
        matrix = Blocks.of([own.rows for own in blocks], targets)
        return self.svm.margins(matrix, np.arange(len(matrix.spans))), "cupy" if gpu else "numba"

    def assignments(
        self, assigner: Assigner, units: Units, probabilities: dict[str, np.ndarray], **of_authors: Any
    ) -> tuple[Table, Table]:
        """A row in use has its own answer if there is one, and any other row its author's."""
        of_ids = np.full((len(assigner.roster.ids), len(self.classes)), np.nan)
        of_ids[np.unique(units.authors)] = probabilities["author"]
        of_rows, names = of_ids[assigner.roster.author], [f"probability_{name}" for name in self.classes]
        if self.recipe.per_document:
            of_rows[units.rows] = probabilities["document"]
        columns = functools.partial(score_columns, names, self.classes, highest)
        return assigner.rows(columns, of_rows), assigner.authors(columns, probabilities["author"], **of_authors)
