"""Save a corpus grouped by author: as a Parquet data set for quick reruns, or as ARFF for WEKA."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cluster.regroup import write_grouped
from ..cluster.runner import Progress
from ..cluster.workers import ClusterError
from ..corpus import InputError, labels
from ..corpus.columns import UNREADABLE, Request, key
from ..corpus.formats import arff, parquet
from ..corpus.nulls import null_if_empty
from ..corpus.schema import as_text
from ..corpus.selection import Selection
from ..corpus.sources import Sources, check_outside
from . import runs
from .folders import UNFINISHED
from .job import How, open_job
from .sides import MAX_CLASSES
from .workspace import open_workspace

_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?$"  # so 007 stays text


def run(
    inputs: Sources,
    output: runs.Folder,
    *,
    overwrite: bool = False,
    label: str | None = None,
    text: str | None = None,
    author: str | None = None,
    encoding: str | None = None,
    sheet: Sequence[str] = (),
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write every row and column to `output`, a folder unless it ends in `.arff`, and return what was written."""
    request = Request.of(Selection(label=label, text=text, author=author, encoding=encoding, sheet=sheet), True)
    output = Path(output).expanduser().resolve()
    check_outside(output, inputs)
    _check_replaceable(output, overwrite)
    how = How(backend="cpu", workers=workers, scheduler=scheduler, progress=progress)
    with open_workspace(output.with_name(f".{output.name}{UNFINISHED}"), output) as workspace:
        with open_job("convert", how, (), {"inputs": inputs}, request, request, workspace=workspace) as job:
            if job.runner.checkpoints is None:
                raise ClusterError(
                    f"The workers write {output}, but not all of them can. Choose an -o that they share."
                )
            spills = job.runner.checkpoints.folder
            (new := spills / "parts").mkdir(exist_ok=True)
            written = write_grouped(job.runner, job.plans["inputs"].pieces, new, spills, not request.tiers("author"))
            for part in new.glob(".*"):  # what a killed worker was writing
                part.unlink()
            made = _as_arff(new, label and key(label)) if _is_arff(output) else new
        _check_replaceable(output, overwrite)
        done = spills.rename(workspace.scratch / "done")  # no later attempt may take the parts for still there
        if output.is_dir():
            output.rename(workspace.scratch / "old")
        (done / made.name).replace(output)
        workspace.forget()
    sizes = [path.stat().st_size for path in (output.iterdir() if output.is_dir() else [output])]
    return {
        "documents": written.documents,
        "authors": written.authors,
        "unreadable": written.unreadable,
        "encodings": dict(written.notes["encodings"]),
        "notes": sorted(written.notes["notes"]),
        "parts": len(sizes),
        "bytes": sum(sizes),
    }


def _is_arff(path: Path) -> bool:
    return path.suffix.lower() == ".arff"


def _check_replaceable(output: Path, overwrite: bool) -> None:
    if not output.exists():
        return
    files = list(output.iterdir()) if output.is_dir() else [output]
    if _is_arff(output):
        is_ours = output.is_file() and arff.was_written_here(output)
    else:
        is_ours = output.is_dir() and all(file.suffix == ".parquet" and parquet.format_of(file) for file in files)
    if not is_ours:
        raise InputError(f"{output} exists, and holds something other than a converted corpus. Choose another -o.")
    if files and not overwrite:
        raise InputError(f"{output} holds a converted corpus. Replace it with --overwrite, or choose another -o.")


def _as_arff(folder: Path, label: str | None) -> Path:
    """WEKA takes the last attribute for the class."""
    parts, path = sorted(folder.iterdir()), folder.with_name("new.arff")
    described = pa.concat_tables(
        pq.read_table(part, columns=[n for n in pq.read_schema(part).names if n != "text"], partitioning=None)
        for part in parts
    )
    columns = {name: as_text(described[name], f"Column {name!r}") for name in described.column_names}
    kinds: dict[str, str | list[str]] = {"text": "string"}
    for name in sorted(columns, key=lambda name: name == label):
        if name == label:
            classes, rows = labels.encode(columns[name])
            kinds[name], columns[name] = (
                classes,
                pa.array(classes, columns[name].type).take(pa.array(rows, mask=rows < 0)),
            )
        else:
            columns[name] = null_if_empty(columns[name])
            kinds[name] = _arff_kind(name, pc.unique(columns[name]).drop_null())

    def tables() -> Iterator[pa.Table]:
        first = 0
        for part in parts:
            texts = pq.read_table(part, columns=["text"], partitioning=None)["text"]
            yield pa.table({"text": texts} | {name: cells[first:][: len(texts)] for name, cells in columns.items()})
            first += len(texts)

    arff.write(tables(), kinds, path)
    return path


def _arff_kind(name: str, values: pa.Array) -> str | list[str]:
    if name in ("author", "id", UNREADABLE) or not len(values):
        return "string"
    if pc.all(pc.match_substring_regex(values, _PLAIN_NUMBER)).as_py():
        return "numeric"
    return sorted(values.to_pylist()) if len(values) <= MAX_CLASSES else "string"
