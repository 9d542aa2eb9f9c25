"""Save a corpus grouped by author: as a Parquet data set for quick reruns, or as ARFF for WEKA."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..cluster.regroup import write_grouped
from ..cluster.runner import Progress, open_runner
from ..corpus import InputError, labels
from ..corpus.columns import UNREADABLE, Request, key
from ..corpus.formats import arff, parquet
from ..corpus.nulls import null_if_empty
from ..corpus.schema import as_text
from ..corpus.selection import Selection
from ..corpus.sources import Sources, check_outside, open_corpus
from . import runs
from .sides import MAX_CLASSES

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
    with runs.staging(output.parent) as new:
        with open_corpus(inputs, request) as pieces, open_runner("cpu", workers, scheduler, progress) as runner:
            written = write_grouped(runner, pieces, new, no_author=not request.tiers("author"))
        made = _as_arff(new, label and key(label)) if _is_arff(output) else new
        _check_replaceable(output, overwrite)
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.exists():
            output.rename(new.with_name("old"))
        made.rename(output)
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
