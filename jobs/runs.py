"""What a run's files hold, and how each is written."""

import functools
import itertools
import json
import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from dask import delayed
from dask.delayed import Delayed

from ..cluster.builds import versions
from ..cluster.checkpoints import in_turn, whole_or_not_at_all
from ..cluster.runner import Runner
from ..corpus import InputError

if TYPE_CHECKING:
    from .saved_model import SavedModel

FORMAT = 1
SUMMARY = "summary.json"

Folder = str | os.PathLike[str]
_FORMULA, _NUMBER = r"^[\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@]", r"^[+-][0-9.]+$"


@dataclass(frozen=True)
class Table:
    """One that grows with the corpus, and so stays on the workers until one of them writes it."""

    parts: list[Delayed]  # as `Runner.persist` left them
    predicted: dict[str, int] = field(default_factory=dict)  # how many of the rows in use went to each class

    def gathered(self, runner: Runner) -> pa.Table:
        return pa.concat_tables(runner.gather(self.parts))


def summarise(job: str, options: Mapping[str, Any], runner: Runner | None, **findings: Any) -> dict[str, Any]:
    """The keys that every job's summary has, around its own findings."""
    return {
        "format": FORMAT,
        "job": job,
        "version": versions()["sociolect"],
        "versions": versions(),
        "options": {**options, "backend": runner.backend if runner else "cpu"},
        "scores": [],
        **findings,
        "stages": [stage.summary() for stage in runner.stages] if runner else [],
    }


def model_file(model: SavedModel, sketch: Any) -> Callable[[], dict[str, Any]]:
    """What `model.json` holds: the model, and a sketch of its corpus that `predict` compares others with."""
    return lambda: model.to_json() | {"sketch": sketch}


def read_json(path: Path) -> dict[str, Any]:
    """A summary or a model."""
    try:
        content = json.loads(path.read_bytes())
        version, _ = int(content["format"]), content["job"]
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Is its folder a finished run? `titles` saves no model.") from None
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged, or sociolect did not write it.") from None
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}, from a later sociolect. Upgrade to open it.")
    return content


def write_files(folder: Path, files: Mapping[str, Any], summary: dict[str, Any], runner: Runner | None) -> None:
    """Tables, JSON and text by name, into a folder that nobody looks at yet. A function is called for its content.

    Workers write what they hold, which is a `Table` or a task's result, unless they cannot see the folder.
    """
    with ThreadPoolExecutor() as threads:
        held = {folder / name: own for name, own in files.items() if isinstance(own, Table | Delayed)}
        here = {folder / name: own for name, own in {**files, SUMMARY: summary}.items() if folder / name not in held}
        written = threads.map(_write, here, here.values())
        if runner and held:
            with runner.stage("write"):
                _write_held(runner, held)
        list(written)


def _write_held(runner: Runner, held: dict[Path, Table | Delayed]) -> None:
    if runner.checkpoints:  # which lie in this folder
        contents = (in_turn(own.parts) if isinstance(own, Table) else own for own in held.values())
        runner.gather([delayed(_write_whole)(path, own) for path, own in zip(held, contents, strict=True)])
        return
    for path, own in held.items():
        _write(path, (runner.gather([p])[0] for p in own.parts) if isinstance(own, Table) else runner.gather([own])[0])


def _write_whole(path: Path, content: Any) -> None:
    with whole_or_not_at_all(path) as unfinished:
        _write(unfinished, content)


def _write(path: Path, content: Any) -> None:
    content = content() if callable(content) else content
    if path.suffix in (".parquet", ".csv"):
        _write_table(path, iter([content] if isinstance(content, pa.Table) else content))
    elif path.name == SUMMARY:
        path.write_text(_as_json(content, indent=1) + "\n", "utf-8")
    elif path.suffix == ".json":  # by parts, since one emoji would make all of a large model four bytes a character
        parts = (f"{_as_json(name)}: {_as_json(value)}".encode() for name, value in content.items())
        path.write_bytes(b"{%b}\n" % b",\n".join(parts))
    else:
        path.write_text(content, "utf-8")


def _write_table(path: Path, parts: Iterator[pa.Table]) -> None:
    parts = map(_for_spreadsheets, parts) if path.suffix == ".csv" else parts
    schema = (first := next(parts)).schema
    labels = [column.name for column in schema if not pa.types.is_primitive(column.type)]
    with (
        pa.OSFile(os.fsencode(path), "wb") as file,
        pyarrow.csv.CSVWriter(file, schema)
        if path.suffix == ".csv"
        else pq.ParquetWriter(
            file, schema, use_dictionary=labels, write_statistics=False, store_schema=False
        ) as writer,
    ):
        for part in itertools.chain([first], parts):
            writer.write_table(part)


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(list(map(_inert, table.columns)), table.column_names)


def _inert(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells that a spreadsheet will not run as formulas, and numbers of eight digits."""
    if pa.types.is_floating(cells.type):
        values = pc.unique(cells).drop_null()
        rounded = pa.array([float(f"{value:.8g}") for value in values.to_pylist()], pa.float64())
        return rounded.take(pc.index_in(cells, values))
    if pa.types.is_primitive(cells.type):
        return cells
    cells = cells.cast(pa.large_string())
    is_formula = pc.and_not(*(pc.match_substring_regex(cells, pattern) for pattern in (_FORMULA, _NUMBER)))
    return pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


_as_json = functools.partial(json.dumps, ensure_ascii=False, default=_plain)
