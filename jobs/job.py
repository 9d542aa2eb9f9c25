"""What every job does around its method: claim its folder, reach its workers, plan its input, and resume."""

import contextlib
import errno
import hashlib
import math
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from ..cluster.checkpoints import Checkpoints
from ..cluster.partitions import Counted, Keep, count_corpus
from ..cluster.runner import Progress, Runner, log, open_runner
from ..cluster.workers import ClusterError
from ..corpus import InputError
from ..corpus import pieces as sizing
from ..corpus.columns import Request
from ..corpus.files import forget_zips
from ..corpus.sources import Plan, Sources, names_of
from ..kernels.engines import Backend
from . import runs
from .folders import RunFolder, open_folder
from .inputs import fingerprint, plan_input
from .runs import Table
from .workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from .study_readings import Readings

_PATIENCE = 5.0  # seconds of work on threads that are not worth saving
_STREAMED_BYTES = 128 << 20


@dataclass(frozen=True, kw_only=True)
class How:
    """Where a job runs and where it writes. Nothing is written unless `output` names a folder.

    Without `gather`, the tables of every row and author stay off the client, and are None in the result.
    """

    output: runs.Folder | None = None
    overwrite: bool = False
    gather: bool = True
    backend: Backend = "auto"
    workers: int | None = None
    scheduler: Any = None
    progress: Progress | None = None
    # A study's, which its runs share. Quoted, or `inspect.signature` would fail on the type-only import.
    readings: "Readings | None" = None  # noqa: UP037

    def __post_init__(self) -> None:
        if not self.gather and self.output is None:
            raise InputError("gather=False leaves the tables to the files, so it needs an output.")

    @classmethod
    def taken_from(cls, settings: dict[str, Any]) -> How:
        return cls(**{own.name: settings.pop(own.name) for own in fields(cls) if own.name in settings})


@dataclass
class Job:
    name: str
    runner: Runner
    sources: dict[str, Sources]  # by role: `inputs`, and any `test` or `target`
    requests: dict[str, Request]
    plans: dict[str, Plan]
    folder: RunFolder | None = None
    how: How = How()
    digests: dict[str, str] = field(default_factory=dict)  # of the other files that were given
    rows: dict[str, pa.Table] = field(default_factory=dict)  # of each corpus that has been read

    def read(self, role: str, keep: Keep) -> Counted:
        stage = "count" if role == "inputs" else f"count {role}"
        if self.how.readings:
            corpus = self.how.readings.read(self.runner, self.sources[role], self.requests[role], stage, keep)
        else:
            corpus = count_corpus(self.runner, self.plans[role].pieces, stage, keep)
        self.rows[role] = corpus.rows
        return corpus

    def n_bytes(self, role: str) -> int:
        return sum(piece.size for piece in self.plans[role].pieces)

    def finish(self, options: Mapping[str, Any], **findings: Any) -> dict[str, Any]:
        """The summary."""
        given = {role: names_of(sources) for role, sources in self.sources.items()} | dict(options)
        fingerprints = self.digests | {role: fingerprint(rows) for role, rows in self.rows.items()}
        return runs.summarise(self.name, given, self.runner, **findings, fingerprints=fingerprints)

    def write(self, names: Sequence[str], contents: Sequence[Any], summary: dict[str, Any]) -> list[Any]:
        """If there is a folder. A content of None makes no file. Returns the workers' tables, for the result."""
        tables = [own.gathered(self.runner) if self.how.gather else None for own in contents if isinstance(own, Table)]
        if self.folder:
            files = {name: own for name, own in zip(names, contents, strict=True) if own is not None}
            self.folder.write(files, summary, self.runner)
        return tables


@contextlib.contextmanager
def open_job(
    name: str,
    how: How,
    files: Sequence[str],
    sources: Mapping[str, Sources | None],
    request: Request,
    options: Any,
    *,
    given: Mapping[str, Any] | None = None,
    streams: bool = False,
    workspace: Workspace | None = None,
) -> Iterator[Job]:
    """Checkpoints are reused only for the same input files, `options`, and contents of other files that were `given`.

    A job that `streams` holds little of its corpus in memory, however much room there is.
    """
    corpora = {role: own for role, own in sources.items() if own is not None}
    requests = {"inputs": request, "test": request.for_second_corpus(True), "target": request.for_second_corpus(False)}
    digests = {role: hashlib.sha256(ascii(own).encode()).hexdigest()[:32] for role, own in (given or {}).items() if own}
    with contextlib.ExitStack() as stack:
        folder = stack.enter_context(open_folder(how.output, how.overwrite, files, list(corpora.values())))
        workspace = folder.workspace if folder else workspace
        is_resumable = workspace is not None
        if workspace is None:
            temporary = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sociolect-")))
            workspace = stack.enter_context(open_workspace(temporary / "work", temporary))
        stack.callback(forget_zips)
        runner = stack.enter_context(open_runner(how.backend, how.workers, how.scheduler, how.progress))
        is_shared, scratch = runner.workers is None or runner.workers.can_write(workspace.path), workspace.scratch
        if not is_shared:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sociolect-")))
            if is_resumable:
                log.info("Not every worker can write in %s, so this run has no checkpoints.", workspace.path)

        if how.readings:
            plans = {role: how.readings.plan(runner, own, requests[role], is_shared) for role, own in corpora.items()}
        else:
            plans = {role: plan_input(runner, own, requests[role], scratch, is_shared) for role, own in corpora.items()}
        identity = name, {role: plan.stamp for role, plan in plans.items()}, options, digests, how.backend
        if how.readings:
            how.readings.begin(identity)
        if is_shared:
            not_before = 0 if runner.workers else time.time() + _PATIENCE
            sizes = [piece.size for plan in plans.values() for piece in plan.pieces]
            saved = workspace.folder_for(identity, sizing.most_bytes(), sizes)
            if any(saved.glob("[0-9]*.checkpoint")):
                log.info("Resuming from the checkpoints in %s.", workspace.path)
            runner.checkpoints = Checkpoints(saved, not_before if is_resumable else math.inf)
            runner.on_disk = (streams and sum(sizes) > _STREAMED_BYTES) or not runner.can_hold(sum(sizes))
        try:
            yield Job(name, runner, corpora, requests, plans, folder, how, digests)
        except InputError as error:
            if runner.checkpoints and not isinstance(error, ClusterError):  # they would lead to the same error
                shutil.rmtree(runner.checkpoints.folder, ignore_errors=True)
            raise
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            problem = f"{os.strerror(error.errno)} in {workspace.path.parent}. Make room, and run the same command."
            raise OSError(error.errno, problem) from error
