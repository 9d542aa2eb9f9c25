"""What a run's files hold, and how each is written."""

import csv
import functools
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cluster.builds import versions
from ..cluster.runner import Runner
from ..corpus import InputError
from .saved_model import SavedModel

FORMAT = 1
SUMMARY = "summary.json"

Folder = str | os.PathLike[str]
_FORMULA, _NUMBER = r"^[\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@]", r"^[+-][0-9.]+$"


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
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged, or sociolect did not write it.") from None
    if version > FORMAT:
        raise InputError(f"{path} is in format {version}, from a later sociolect. Upgrade to open it.")
    return content


def write_files(folder: Path, files: Mapping[str, Any], summary: dict[str, Any]) -> None:
    """Tables, JSON and text by name, into a folder that nobody looks at yet. A function is called for its content."""
    with ThreadPoolExecutor() as threads:
        list(threads.map(_write, [folder / name for name in (*files, SUMMARY)], [*files.values(), summary]))


def _write(path: Path, content: Any) -> None:
    content = content() if callable(content) else content
    if path.suffix == ".parquet":
        labels = [field.name for field in content.schema if not pa.types.is_primitive(field.type)]
        pq.write_table(content, path, use_dictionary=labels, write_statistics=False, store_schema=False)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)  # with CR LF, or a cell's lone CR would go unquoted
            writer.writerow(content.column_names)
            for batch in content.to_batches(1 << 14):
                writer.writerows(zip(*map(_inert, batch.columns), strict=True))
    elif path.name == SUMMARY:
        path.write_text(_as_json(content, indent=1) + "\n", "utf-8")
    elif path.suffix == ".json":  # by parts, since one emoji would make all of a large model four bytes a character
        parts = (f"{_as_json(name)}: {_as_json(value)}".encode() for name, value in content.items())
        path.write_bytes(b"{%b}\n" % b",\n".join(parts))
    else:
        path.write_text(content, "utf-8")


def _inert(cells: pa.Array) -> list[Any]:
    """Cells that a spreadsheet will not run as formulas."""
    if pa.types.is_floating(cells.type):
        return [cell if cell is None else f"{cell:.8g}" for cell in cells.to_pylist()]
    if not pa.types.is_primitive(cells.type):
        cells = cells.cast(pa.large_string())
        is_formula = pc.and_not(*(pc.match_substring_regex(cells, pattern) for pattern in (_FORMULA, _NUMBER)))
        cells = pc.if_else(is_formula, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)
    return cells.to_pylist()


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else list(value)


_as_json = functools.partial(json.dumps, ensure_ascii=False, default=_plain)
