"""Profile colours, after Alowibdi, Buy and Yu (2014).

1. Read each profile's colours, snap them to a small palette, and number that by hue and value.
2. Tell Twitter's ready-made designs from custom ones, which gives the subsets T1 to T4.
3. Cross-validate each classifier, by subset, balance, number of colours, encoding and training size.
4. Do so again with each palette kept to one fold, to see how much of a score is remembered palettes.
"""

import functools
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.color_columns import ANY_USUAL, slots_for
from ..corpus.columns import Request, key
from ..corpus.sources import Sources
from ..kernels import color, themes
from ..kernels.boosting import Boosted
from ..kernels.points import crosstab
from . import likeness, runs
from .assignments import Assigner
from .colors_grid import Outcome, omissions, plan, run_grid
from .colors_model import ColorsModel
from .colors_sample import TEST, Sample
from .job import How, open_job
from .options import ColorsOptions
from .profiles import Profiles, tally_colors
from .report.colors import render
from .sides import Sides, read_sides

FILES = (
    "scores.csv",
    "colors.csv",
    "palettes.csv",
    "assignments.parquet",
    "authors.parquet",
    "model.json",
    "report.html",
)
_LISTED_PALETTES = 1000


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    scores: pa.Table
    colors: pa.Table
    palettes: pa.Table
    assignments: pa.Table
    authors: pa.Table
    model: ColorsModel


def run(
    inputs: Sources,
    label: str,
    *,
    test: Sources | None = None,
    **settings: Any,
) -> Result:
    """Run the study on paths or tables. `settings` are the fields of `ColorsOptions` and `How`."""
    how = How.taken_from(settings)
    options = ColorsOptions(label=label, **settings)
    wanted = slots_for(list(map(key, options.colors))) or ANY_USUAL
    request = replace(Request.of(options), colors=wanted)

    with open_job("colors", how, FILES, {"inputs": inputs, "test": test}, request, options) as job:
        runner = job.runner
        sides = read_sides(job, options, "colors")
        sketch = job.folder and likeness.sketch_study(runner, sides)
        slots = tally_colors(sides.corpus, sides.roster, list(sides.tallies.values()), list(dict(wanted)))
        profiles, classes = (
            Profiles.of(runner, sides.corpus, slots, options.bits, options.rounding),
            sides.roster.classes,
        )

        with runner.stage("grid") as stage:
            sample = Sample.of(sides, profiles, options.folds, options.seed)
            if not sample.can_score(next(iter(sample.folds)), "T1", False, 0):
                raise InputError(
                    f"All {sides.roster.count_authors(sides.roster.used)} authors fall in one fold. More are needed."
                )
            cells = plan(sample, options)
            sides.tallies["input"]["notes"] += omissions(sample, cells, classes)
            outcomes = run_grid(runner, stage, sample, cells, options.seed)

        with runner.stage("assign", "numba"):
            learned = sample.colors[sample.learned], sample.labels[sample.learned]
            (boosted,) = runner.compute([delayed(Boosted.fit)(*learned, len(classes), options.seed)])
            model = ColorsModel(
                classes,
                boosted,
                {"text": None, "author": options.author, "label": label},
                {slot: about["columns"][0] for slot, about in sides.tallies["input"]["colors"].items()},
                options.bits,
                options.rounding,
                {"document": outcomes[0].confusion},
            )
            assignments, authors = _assignments(runner, model, sides, profiles, sample, outcomes[0])
            tables = _score_table(outcomes), *_describe(sample, profiles, classes, options.bits)

        summary = job.finish(
            asdict(options),
            scores=[score for outcome in outcomes for score in outcome.scores],
            **sides.tallies,
            **_sizes(sample, profiles, classes),
        )
        report = functools.partial(render, summary, *tables, model)
        contents = (*tables, assignments, authors, runs.model_file(model, sketch), report)
        assignments, authors = job.write(FILES, contents, summary)
    return Result(summary, *tables, assignments, authors, model)


def _assignments(
    runner: Runner, model: ColorsModel, sides: Sides, profiles: Profiles, sample: Sample, headline: Outcome
) -> tuple[runs.Table, runs.Table]:
    """A scored row has the answer of the model that did not meet its author. The saved model answers the rest."""
    probabilities, more = np.full((len(profiles.colors), sample.n_classes), np.nan), {}
    probabilities[sample.rows] = headline.probabilities
    unscored = np.isnan(probabilities[:, 0])
    probabilities[unscored] = model.boosted.probabilities(profiles.colors[unscored])
    for split, folds in sample.folds.items() if TEST not in sample.folds else ():
        by_row = np.full(len(unscored), -1)
        by_row[sample.rows] = folds
        more[split.replace("-", "_").removesuffix("s")] = pa.array(by_row + 1, mask=by_row < 0)
    held = sides.held if TEST in sample.folds else sides.roster.used
    return model.assignments(
        Assigner(runner, sides.corpus, sides.roster, held), probabilities, more | profiles.columns()
    )


def _score_table(outcomes: list[Outcome]) -> pa.Table:
    return pa.Table.from_pylist(
        [
            asdict(outcome.cell)
            | {"training_rows": outcome.training_rows, "scored_rows": outcome.scores[0]["n"]}
            | {score["metric"]: score["value"] for score in outcome.scores}
            | {f"accuracy_{name}": outcome.scores[0][name] for name in ("low", "high", "baseline")}
            for outcome in outcomes
        ]
    )


def _sizes(sample: Sample, profiles: Profiles, classes: list[str]) -> dict[str, Any]:
    """Of each design and subset in the input, by class."""

    def by_class(inside: np.ndarray) -> dict[str, int]:
        counts = np.bincount(sample.labels[inside & sample.learned], minlength=len(classes))
        return dict(zip(classes, counts.tolist(), strict=True))

    designs = profiles.designs[sample.rows]
    return {
        "designs": {name: by_class(designs == number) for number, name in enumerate(themes.DESIGNS)},
        "subsets": {name: by_class(inside) for name, inside in sample.subsets.items()},
        "palettes": int(np.count_nonzero(np.bincount(sample.palettes[sample.learned]))),
    }


def _describe(sample: Sample, profiles: Profiles, classes: list[str], bits: int) -> tuple[pa.Table, pa.Table]:
    """How often the input's classes use each quantised colour, and each of the commonest palettes."""
    rows, spectrum, tables = np.flatnonzero(sample.learned), color.spectrum(bits), []
    labels, designs = sample.labels[rows], profiles.designs[sample.rows[rows]]
    is_custom = designs == themes.DESIGNS.index("custom")
    for slot, own in zip(profiles.slots, sample.ranks[rows].T, strict=True):
        ranks, places = np.unique(own, return_inverse=True)
        columns = {"field": [slot] * len(ranks), "rank": ranks, "color": list(map(color.as_hex, spectrum[ranks]))}
        for prefix, among in (("count", slice(None)), ("custom", is_custom)):
            counts = crosstab(places[among], labels[among], len(ranks), len(classes))
            columns |= {f"{prefix}_{name}": column for name, column in zip(classes, counts.T, strict=True)}
        tables.append(pa.table(columns).filter(ranks >= 0))

    numbers, firsts, sizes = np.unique(sample.palettes[rows], return_index=True, return_counts=True)
    palettes = sample.colors[rows[firsts]]
    top = np.lexsort([*palettes.T[::-1], -sizes])[:_LISTED_PALETTES]
    places = np.full(numbers[-1] + 1, len(top))
    places[numbers[top]] = np.arange(len(top))
    counts = crosstab(places[sample.palettes[rows]], labels, len(top) + 1, len(classes))[:-1]
    columns = {
        f"color_{slot}": pa.array(map(color.as_hex, own), pa.string())
        for slot, own in zip(profiles.slots, palettes[top].T, strict=True)
    }
    columns["design"] = [themes.DESIGNS[number] for number in designs[firsts[top]]]
    return pa.concat_tables(tables), pa.table(
        columns | {f"count_{n}": c for n, c in zip(classes, counts.T, strict=True)}
    )
