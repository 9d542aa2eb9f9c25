"""A run's folder: written whole or not at all, by one run at a time, and never over a file that is not a run's."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..cluster.runner import Runner
from ..corpus import InputError
from ..corpus.errors import some
from ..corpus.sources import Sources, check_outside
from .runs import SUMMARY, Folder, read_json, write_files
from .workspace import Workspace, open_workspace

UNFINISHED = ".unfinished"
_READY, _EARLIER = "ready", ".earlier.json"


@dataclass(frozen=True)
class RunFolder:
    path: Path
    overwrite: bool
    workspace: Workspace

    def write(
        self,
        files: Mapping[str, Any],
        summary: dict[str, Any],
        runner: Runner | None = None,
        copied: Mapping[str, Path] | None = None,
        spared: Sequence[Path] = (),
    ) -> None:
        """`copied` are files by the names that they are to have. Of the workspace only `spared` is left."""
        summary["files"] = [*(copied or {}), *files]
        new = Path(tempfile.mkdtemp(dir=self.workspace.scratch))  # which no task of a killed attempt knows
        write_files(new, files, summary, runner)
        for name, path in (copied or {}).items():
            (new / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(path, new / name)
        self.check(summary["files"])
        new.rename(self.workspace.path / _READY)
        self.workspace.forget([self.workspace.path / _READY, *spared])
        self.move_in()

    def check(self, names: Sequence[str]) -> None:
        """Refuse a folder that files with these names cannot go into."""
        earlier = []
        if (self.path / SUMMARY).exists():
            earlier = _files_of(self.path / SUMMARY)
            if not self.overwrite:
                raise InputError(
                    f"{self.path} holds a finished run. Replace it with --overwrite, or choose another -o."
                )
        if others := [name for name in names if name not in earlier and os.path.lexists(self.path / name)]:
            raise InputError(f"{self.path} holds {some(others)}, which no finished run there wrote. Choose another -o.")

    def move_in(self) -> None:
        """Replace any earlier run by the one that is ready. Every step can be repeated after a kill."""
        if not ((ready := self.workspace.path / _READY) / SUMMARY).exists():
            shutil.rmtree(ready, ignore_errors=True)
            return
        if (self.path / SUMMARY).exists():
            (self.path / SUMMARY).replace(ready / _EARLIER)
        for name in _files_of(ready / _EARLIER)[::-1] if (ready / _EARLIER).exists() else ():
            if (path := self.path / name).parent.resolve().is_relative_to(self.path.resolve()):
                path.unlink(missing_ok=True)
                with contextlib.suppress(OSError):  # a study's folder for one run, once it is empty
                    path.parent.rmdir()
        (ready / _EARLIER).unlink(missing_ok=True)
        for name in (*_files_of(ready / SUMMARY), SUMMARY):
            if (ready / name).exists():
                (self.path / name).parent.mkdir(exist_ok=True)
                (ready / name).replace(self.path / name)
        shutil.rmtree(ready)


@contextlib.contextmanager
def open_folder(
    output: Folder | None, overwrite: bool, names: Sequence[str], corpora: Sequence[Sources]
) -> Iterator[RunFolder | None]:
    """The folder that `output` names, checked before any work is done."""
    if output is None:
        yield None
        return
    path = Path(output).expanduser()
    for corpus in corpora:
        check_outside(path / SUMMARY, corpus)
    with open_workspace(path.absolute() / UNFINISHED, path) as workspace:
        folder = RunFolder(path, overwrite, workspace)
        folder.move_in()
        folder.check(names)
        yield folder


def _files_of(summary: Path) -> list[str]:
    names = read_json(summary).get("files", [])
    return [name for name in names if not Path(name).is_absolute() and ".." not in Path(name).parts]
