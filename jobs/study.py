"""Several jobs and option grids over one reading of each corpus, with a page that compares them."""

import functools
import importlib
import json
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import pyarrow as pa

from ..cluster.runner import Runner, log, open_runner
from ..cluster.workers import ClusterError
from ..corpus import InputError
from ..corpus.columns import key
from ..corpus.errors import some
from ..corpus.selection import as_list
from ..corpus.sources import local_paths, names_of
from . import runs
from .folders import RunFolder, open_folder
from .job import How
from .report.study import render
from .study_file import Run, read_study
from .study_readings import FINISHED, AlreadyFinished, NotShared, Readings
from .workspace import Workspace

FILES = ("scores.csv", "index.html")
_SCORE = ("model", "variant", "split", "unit", "metric", "value", "low", "high", "baseline", "n")


@dataclass(frozen=True)
class Result:
    """What the study's folder holds, with the summary of each run by its name."""

    summary: dict[str, Any]
    scores: pa.Table
    runs: dict[str, dict[str, Any]]


def run(
    study: runs.Folder,
    output: runs.Folder,
    *,
    data: runs.Folder | None = None,
    only: Sequence[str] = (),
    **settings: Any,
) -> Result:
    """Do what a TOML file lists, or `only` the runs with these names. `settings` are the fields of `How`."""
    how, wanted = How(output=output, **settings), _chosen(Path(study).expanduser(), data, as_list(only))
    names = [*FILES, *(f"{own.name}/{file}" for own in wanted for file in (*_module(own).FILES, runs.SUMMARY))]
    with (
        open_folder(output, how.overwrite, names, [own.corpora for own in wanted]) as folder,
        tempfile.TemporaryDirectory(prefix="sociolect-") as scratch,
        open_runner(how.backend, how.workers, how.scheduler, how.progress) as runner,
    ):
        assert folder is not None
        done = _run_all(wanted, how, runner, folder.workspace, Path(scratch))
        listed: list[dict[str, Any]] = [{"name": own.name, "job": own.job, "varied": own.varied} for own in wanted]
        earlier, spared = _left_aside(folder, done) if only else ([], [])
        listed, done = earlier + listed, {own["name"]: folder.path / own["name"] for own in earlier} | done
        found = {own["name"]: runs.read_json(done[own["name"]] / runs.SUMMARY) for own in listed}
        scores = [{"run": name, "job": own["job"]} | score for name, own in found.items() for score in own["scores"]]
        headlines = [
            {"run": name, "job": own["job"]} | own["scores"][0] for name, own in found.items() if own["scores"]
        ]
        options = {"study": names_of(study)[0], "only": as_list(only)}
        summary = runs.summarise("run", options, runner, scores=headlines, runs=listed)
        table = pa.table({name: [score[name] for score in scores] for name in ("run", "job", *_SCORE)})
        copied = {f"{n}/{file}": done[n] / file for n, own in found.items() for file in (*own["files"], runs.SUMMARY)}
        folder.write(
            dict(zip(FILES, (table, functools.partial(render, summary, found)), strict=True)),
            summary,
            None,
            copied,
            spared,
        )
    return Result(summary, table, found)


def _left_aside(folder: RunFolder, done: Collection[str]) -> tuple[list[dict[str, Any]], list[Path]]:
    """The other runs that `--only` keeps: those of an earlier study there, and those that an attempt finished."""
    path = folder.path / runs.SUMMARY
    listed = runs.read_json(path).get("runs", []) if path.exists() else []
    names = {own["name"] for own in listed if own["name"] == Path(own["name"]).name} - set(done)
    saved = folder.workspace.path.glob(f"*/{FINISHED}*")
    return (
        [own for own in listed if own["name"] in names and (folder.path / own["name"] / runs.SUMMARY).exists()],
        [own.parent for own in saved if own.name.removeprefix(FINISHED) not in done],
    )


def _chosen(study: Path, data: runs.Folder | None, only: list[str]) -> list[Run]:
    listed = read_study(study, None if data is None else Path(data))
    if unknown := sorted(set(only) - {name for own in listed for name in (own.table, own.name)}):
        raise InputError(
            f"--only names {some(unknown)}, but the runs are {some(sorted({own.table for own in listed}))}."
        )
    wanted = [own for own in listed if not only or {own.table, own.name} & set(only)]
    for own in wanted:
        if missing := [path for path in local_paths([*own.corpora, *own.files]) if not path.exists()]:
            raise InputError(f"{missing[0]} does not exist. --data says where the files are, and --only skips runs.")
    return wanted


def _run_all(wanted: list[Run], how: How, runner: Runner, workspace: Workspace, scratch: Path) -> dict[str, Path]:
    """Where each finished run lies. One that is refused does not stop the rest."""
    by_inputs, done, errors = dict[str, list[Run]](), dict[str, Path](), list[str]()
    on_runner = replace(how, overwrite=True, gather=False, workers=None, scheduler=runner.client)
    for own in wanted:
        by_inputs.setdefault(json.dumps(own.arguments["inputs"]), []).append(own)
    for alike in by_inputs.values():
        readings = _readings(alike, workspace, scratch)
        for own in alike:
            log.info("Run %d of %d: %s", len(done) + len(errors) + 1, len(wanted), own.name)
            output, readings.run = workspace.path / "runs" / own.name, own.name
            each = replace(on_runner, output=output, readings=readings)
            work = functools.partial(_module(own).run, **{"label": ""} | own.arguments, **vars(each))
            try:
                try:
                    work()
                except NotShared:
                    work()
                output.rename(readings.finished)
            except AlreadyFinished:
                log.info("An earlier attempt finished it.")
            except ClusterError:
                raise
            except InputError as error:
                errors.append(f"{own.name}: {error}")
                continue
            done[own.name] = readings.finished
    if errors:
        kept = " The others are kept, and the same command goes on from them." * bool(done)
        raise InputError(f"{len(errors)} of {len(wanted)} runs failed.{kept}\n" + "\n".join(errors[:5]))
    return done


def _readings(alike: list[Run], workspace: Workspace, scratch: Path) -> Readings:
    of_texts = [own for own in alike if own.job not in ("colors", "titles")]
    named = [(own.options.label, *own.options.where, own.arguments.get("confounder")) for own in of_texts]
    jobs, others = {own.job for own in of_texts}, dict.fromkeys(key(name) for own in named for name in own if name)
    return Readings(
        workspace,
        scratch,
        alike[0].arguments["inputs"],
        tuple(others),
        needs_texts=bool(jobs - {"lexicon"}),
        activity="stylometry" in jobs,
        everything="audit" in jobs,
    )


def _module(own: Run) -> ModuleType:
    return importlib.import_module(f".{own.job}", __package__)
