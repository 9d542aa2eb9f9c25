"""A run's folder: written whole or not at all, and never over a file that is not a run's."""

import contextlib
import csv
import functools
import importlib.metadata
import json
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.errors import some
from ..corpus.sources import Sources, check_outside

FORMAT = 1
SUMMARY = "summary.json"

Folder = str | os.PathLike[str]
_FORMULA, _NUMBER = r"^[\s\pZ\x0b\x1c-\x1f\x85]*[=+\-@]", r"^[+-][0-9.]+$"


def summarise(job: str, options: Mapping[str, Any], runner: Runner | None, **findings: Any) -> dict[str, Any]:
    """The keys that every job's summary has, around its own findings."""
    return {
        "format": FORMAT,
        "job": job,
        "version": importlib.metadata.version("sociolect"),
        "options": {**options, "backend": runner.backend if runner else "cpu"},
        "scores": [],
        **findings,
        "stages": [stage.summary() for stage in runner.stages] if runner else [],
    }


def model_file(model: Any, sketch: Any) -> Callable[[], dict[str, Any]]:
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


def choose_folder(output: Folder | None, overwrite: bool, names: Sequence[str], corpora: list[Sources]) -> Path | None:
    """The folder that `output` names, checked before any work is done."""
    if output is None:
        return None
    folder = Path(output).expanduser()
    for corpus in corpora:
        check_outside(folder / SUMMARY, corpus)
    _check_folder(folder, overwrite, names)
    return folder


def _check_folder(folder: Path, overwrite: bool, names: Sequence[str]) -> list[Path]:
    """Refuse a folder that files with these names cannot go into. Returns the earlier run's files."""
    check_writable(folder)
    earlier = []
    if (folder / SUMMARY).exists():
        earlier = [SUMMARY, *read_json(folder / SUMMARY).get("files", [])]
        if not overwrite:
            raise InputError(f"{folder} holds a finished run. Replace it with --overwrite, or choose another -o.")
    if others := [name for name in names if name not in earlier and os.path.lexists(folder / name)]:
        raise InputError(f"{folder} holds {some(others)}, which no finished run there wrote. Choose another -o.")
    return [folder / Path(name).name for name in earlier]


def check_writable(folder: Path) -> Path:
    """Returns the folder, or the nearest one above it that exists."""
    home = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not home.is_dir() or not os.access(home, os.W_OK):
        raise InputError(f"{folder} cannot be written, because {home} is a file or is read-only.")
    return home


@contextlib.contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """An empty, hidden folder on the same disk as `folder`, removed afterwards."""
    with tempfile.TemporaryDirectory(prefix=".sociolect-", dir=check_writable(folder)) as hidden:
        inner = Path(hidden, "new")  # the outer one is private to this user, and a rename would keep that
        inner.mkdir()
        yield inner


def write_folder(folder: Path, overwrite: bool, files: Mapping[str, Any], summary: dict[str, Any]) -> None:
    """Write tables, JSON and text by name, and the summary last. A function is called for its content."""
    summary["files"] = list(files)
    with staging(folder) as new:
        with ThreadPoolExecutor() as threads:
            list(threads.map(_write, [new / name for name in (*files, SUMMARY)], [*files.values(), summary]))
        for path in _check_folder(folder, overwrite, list(files)):
            path.unlink(missing_ok=True)
        folder.mkdir(parents=True, exist_ok=True)
        for name in (*files, SUMMARY):
            (new / name).rename(folder / name)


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
