"""Search results in ranked groups, after Lee, Lee and Kim (ICEIS 2009).

1. For each query, turn titles and snippets into terms, without the query's own, and fold near-duplicates.
2. Cluster them: by communities in their graph, by k-means, or by the paper's method.
3. Rank the groups by their share, and name each with a phrase.
4. Where there are labels, score the groups beside one cluster for all.
"""

import functools
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from dask import delayed

from ..corpus import InputError
from ..corpus.sources import Sources
from ..kernels.buffers import contiguous
from ..kernels.engines import Backend
from ..kernels.titles import communities, paper
from ..kernels.titles.grouping import OTHER, Grouping, Results
from .evaluation.partitions import agreement, mean_agreement
from .job import How, open_job
from .options import TitlesOptions
from .report.titles import render, rows_to_show
from .result_lists import ResultLists, request_for
from .runs import Table

FILES = ("groups.csv", "ranking.csv", "report.html")
OTHER_NAME = "other"
_TASK_ROWS = 2000  # short lists share a task


@dataclass(frozen=True)
class Result:
    """What the run's folder holds."""

    summary: dict[str, Any]
    groups: pa.Table
    ranking: pa.Table


@dataclass(frozen=True)
class _Outcome:
    """Of one query."""

    groupings: dict[str, Grouping]  # by --method
    entries: np.ndarray
    names: list[str]
    notes: list[str]


def run(inputs: Sources, label: str = "", **settings: Any) -> Result:
    """Group the results in paths or tables. `settings` are the fields of `TitlesOptions` and `How`."""
    how = How.taken_from(settings)
    options = TitlesOptions(label=label, **settings)
    with open_job("titles", how, FILES, {"inputs": inputs}, request_for(options), options) as job:
        runner = job.runner
        lists = ResultLists.read(job, options)
        if options.method == "paper" and (longest := max(map(len, lists.members))) > paper.MAX_ROWS:
            raise InputError(
                f"--method paper takes up to {paper.MAX_ROWS:,} titles a query, not {longest:,}. Use --clusters."
            )
        with runner.stage("cluster") as stage:
            batches = np.cumsum([0, *map(len, lists.members[:-1])]) // _TASK_ROWS
            work = functools.partial(_group_all, options=options, scored=lists.is_labelled, backend=how.backend)
            tasks = [
                delayed(work)(*lists.texts(some.tolist()))
                for some in np.split(np.arange(len(batches)), np.flatnonzero(np.diff(batches)) + 1)
            ]
            outcomes = [outcome for some in runner.compute(tasks) for outcome in some]
            stage.engines.update(grouping.engine for own in outcomes for grouping in own.groupings.values())
        with runner.stage("rank", "numpy"):
            found, ranking = _tables(lists, outcomes, options.method)
            groups = Table(runner.persist(lists.beside(found), job.n_bytes("inputs") + found.nbytes))
            scores, queries = _score(lists, outcomes, options)

        lists.tally["notes"] += sorted({note for outcome in outcomes for note in outcome.notes})
        summary = job.finish(asdict(options), scores=scores, input=lists.tally, queries=queries)
        shown = rows_to_show(queries, found, lists.members)
        about = delayed((summary, ranking, found.take(np.concatenate(shown)), list(map(len, shown))), traverse=False)
        report = delayed(_render)(about, lists.corpus.take(np.concatenate(shown)))
        (groups,) = job.write(FILES, (groups, ranking, report), summary)
    return Result(summary, groups, ranking)


def _render(about: tuple[dict[str, Any], pa.Table, pa.Table, list[int]], results: pa.ChunkedArray) -> str:
    return render(*about, results)


def _group_all(
    texts: pa.ChunkedArray, lists: list[tuple[int, str]], options: TitlesOptions, scored: bool, backend: Backend
) -> list[_Outcome]:
    """With labels, both methods run, but the paper's only unasked on a short list."""
    outcomes = []
    for size, query in lists:
        (titles, snippets, _), texts = map(contiguous, texts[:size].flatten()), texts[size:]
        results, groupings = Results.of(titles, snippets, query, options.literal), {}
        notes = results.terms.notes
        if scored or options.method == "default":
            groupings["default"] = results.by_default(options.clusters, options.seed, backend)
            if groupings["default"].model == "kmeans" and not options.clusters:
                notes.append(f"Over {communities.MAX_ROWS:,} entries are grouped by k-means. --clusters sets how many.")
        if options.method == "paper" or (scored and len(results.titles) <= communities.MAX_ROWS):
            groupings["paper"] = results.by_paper(backend)
            if not groupings["paper"].details["settled"]:
                notes.append("The paper's method did not settle for some query, and was stopped.")
        outcomes.append(_Outcome(groupings, results.entries, results.names(groupings[options.method].groups), notes))
    return outcomes


def _tables(lists: ResultLists, outcomes: list[_Outcome], method: str) -> tuple[pa.Table, pa.Table]:
    """One of every input row, and one of every group. `other` is group 0, and comes last."""
    places, entries = np.full((2, len(lists.labels)), -1)
    ranking: dict[str, list[Any]] = {name: [] for name in ("query", "group", "name", "rows", "entries", "share")}
    for query, members, outcome in zip(lists.queries, lists.members, outcomes, strict=True):
        groups, n_named = outcome.groupings[method].groups, len(outcome.names)
        groups = np.where(groups == OTHER, n_named, groups)
        sizes, (keys, firsts, copies) = np.bincount(groups), np.unique(groups << 32 | outcome.entries, True, True)
        places[members], entries[members] = len(ranking["name"]) + groups, members[firsts[copies]]
        ranking["query"] += [query] * len(sizes)
        ranking["group"] += [*range(1, n_named + 1), 0][: len(sizes)]
        ranking["name"] += [*outcome.names, OTHER_NAME][: len(sizes)]
        ranking["rows"] += sizes.tolist()
        ranking["entries"] += np.bincount(keys >> 32).tolist()
        ranking["share"] += (sizes / len(members)).tolist()
    table, left_out = pa.table(ranking), places < 0
    by_row = table.select(["group", "name", "share"]).take(pa.array(places, mask=left_out))
    columns = {"row": np.arange(1, len(places) + 1), **{name: by_row[name] for name in by_row.column_names}}
    columns["entry"] = pa.array(entries + 1, mask=left_out)
    columns["copies"] = pa.array(np.bincount(entries + 1)[entries + 1], mask=left_out)
    return pa.table(columns), table


def _score(
    lists: ResultLists, outcomes: list[_Outcome], options: TitlesOptions
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The scores, and a line about each query. All rows were clustered, and the labelled ones are scored."""
    queries, judged = [], {method: list[tuple[np.ndarray, np.ndarray]]() for method in ("default", "paper")}
    for query, members, outcome in zip(lists.queries, lists.members, outcomes, strict=True):
        shown, truth = outcome.groupings[options.method], lists.labels[members]
        about = {"query": query, "rows": len(members), "model": shown.model, "groups": len(outcome.names)}
        queries.append(about | {"other": int((shown.groups == OTHER).sum())} | shown.details)
        if (is_known := truth >= 0).sum() > 1:
            for method, grouping in outcome.groupings.items():
                judged[method].append((truth[is_known], grouping.groups[is_known]))
            queries[-1] |= dict(zip(("ari", "csim"), agreement(*judged[options.method][-1]).tolist(), strict=True))
    variant = "titles and snippets" if "snippet" in lists.columns else "titles"
    models = {
        "default": " or ".join(sorted({own.groupings.get("default", shown).model for own in outcomes})),
        "paper": "paper",
    }
    return [
        {"model": models[method], "variant": variant, "split": "labelled", "unit": "query"} | score
        for method, own in judged.items()
        if own and len(own) == len(judged["default"])
        for score in mean_agreement(own, options.seed)
    ], queries
