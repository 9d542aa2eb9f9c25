"""The hidden folder of an unfinished run, which one process has at a time."""

import contextlib
import hashlib
import os
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from ..cluster.builds import versions
from ..corpus import InputError

_SCRATCH, _LOCK, _BIRTH = "scratch", "lock", "birth"


@dataclass(frozen=True)
class Workspace:
    path: Path

    @property
    def scratch(self) -> Path:
        """For what no later attempt can use."""
        return self.path / _SCRATCH

    def folder_for(self, *identity: Any) -> Path:
        """The same one only for the same identity and code, and never one that was copied here from elsewhere."""
        birth = (self.path / _BIRTH).stat()
        name = hashlib.sha256(ascii((identity, versions(), birth.st_ino, birth.st_ctime_ns)).encode()).hexdigest()
        (folder := self.path / name[:32]).mkdir(exist_ok=True)
        return folder

    def forget(self, but: Collection[Path] = ()) -> None:
        """Delete all that any attempt has saved."""
        for folder in filter(Path.is_dir, self.path.iterdir()):
            if folder != self.scratch and folder not in but:
                shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def open_workspace(path: Path, output: Path) -> Iterator[Workspace]:
    """It is removed afterwards unless something is saved in it."""
    home = next(folder for folder in path.parents if folder.exists())
    if not home.is_dir() or not os.access(home, os.W_OK):
        raise InputError(f"{output} cannot be written, because {home} is a file or is read-only.")
    path.mkdir(0o700, parents=True, exist_ok=True)
    if path.is_symlink() or (hasattr(os, "getuid") and path.stat().st_uid != os.getuid()):
        raise InputError(f"{path} is another user's unfinished run. Choose another -o.")
    path.chmod(0o700)
    lock, workspace = filelock.FileLock(path / _LOCK, blocking=False), Workspace(path)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"Another run is writing to {output}. Wait for it, or choose another -o.") from None
    try:
        shutil.rmtree(workspace.scratch, ignore_errors=True)
        workspace.scratch.mkdir(exist_ok=True)
        if not (path / _BIRTH).exists():
            (path / _BIRTH).touch()
        yield workspace
    finally:
        shutil.rmtree(workspace.scratch, ignore_errors=True)
        if not any(own.is_file() for own in path.glob("*/**/*")):
            workspace.forget()  # while the lock is still there
            shutil.rmtree(path, ignore_errors=True)
        lock.release()
        for folder in path.parents[: path.parents.index(home)]:
            with contextlib.suppress(OSError):  # it is not empty
                folder.rmdir()
