"""Save a corpus as a Parquet data set grouped by author, for quick reruns."""

from pathlib import Path
from typing import Any

from ..cluster.regroup import write_grouped
from ..cluster.runner import Progress, open_runner
from ..corpus import InputError, parquet
from ..corpus.schema import Columns
from ..corpus.sources import Sources, check_outside, find_pieces
from . import runs


def run(
    inputs: Sources,
    output: runs.Folder,
    *,
    overwrite: bool = False,
    text: str | None = None,
    author: str | None = None,
    encoding: str | None = None,
    workers: int | None = None,
    scheduler: Any = None,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Write every row and column into the folder `output`, and return what was written."""
    folder, pieces = Path(output).expanduser().resolve(), find_pieces(inputs, encoding)
    check_outside(folder, inputs)
    _check_replaceable(folder, overwrite)
    with runs.staging(folder.parent) as new:
        with open_runner("cpu", workers, scheduler, progress) as runner:
            written = write_grouped(runner, pieces, Columns(text, author, everything=True), new)
        _check_replaceable(folder, overwrite)
        folder.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists():
            folder.rename(new.with_name("old"))
        new.rename(folder)
    sizes = [path.stat().st_size for path in folder.iterdir()]
    return {
        "documents": written.documents,
        "authors": written.authors,
        "encodings": dict(written.notes["encodings"]),
        "parts": len(sizes),
        "bytes": sum(sizes),
    }


def _check_replaceable(folder: Path, overwrite: bool) -> None:
    if not folder.exists():
        return
    files = list(folder.iterdir()) if folder.is_dir() else [folder]
    if folder.is_file() or not all(file.suffix == ".parquet" and parquet.format_of(file) for file in files):
        raise InputError(f"{folder} exists, and holds something other than a converted corpus. Choose another -o.")
    if files and not overwrite:
        raise InputError(f"{folder} holds a converted corpus. Replace it with --overwrite, or choose another -o.")
