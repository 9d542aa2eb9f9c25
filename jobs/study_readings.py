"""One reading of a corpus for all the runs of a study that can share it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..cluster.checkpoints import Checkpoints
from ..cluster.partitions import Counted, Keep, count_corpus, with_counts
from ..cluster.runner import Runner
from ..cluster.workers import ClusterError
from ..corpus import InputError, activity_columns
from ..corpus import pieces as sizing
from ..corpus.columns import UNREADABLE, Request, key
from ..corpus.sources import Plan, Sources
from .inputs import plan_input
from .workspace import Workspace

FINISHED = "finished-"  # before a run's name


class NotShared(Exception):
    """The corpus cannot be read with every run's columns, so each must try with its own."""


class AlreadyFinished(Exception):
    """An earlier attempt at the study finished this run."""


@dataclass
class Readings:
    """For runs with the same `inputs`. Those that read texts get every column that any of them needs."""

    workspace: Workspace
    scratch: Path  # for workers that cannot see the workspace
    inputs: Sources
    others: tuple[str, ...]
    needs_texts: bool
    activity: bool
    everything: bool
    merges: bool = True
    run: str = ""  # the name of the current one
    finished: Path = Path()  # where it lies once it is, with just these options and inputs
    _plans: dict[Any, Plan] = field(default_factory=dict)
    _corpora: dict[Any, Counted] = field(default_factory=dict)

    def begin(self, identity: Any) -> None:
        self.finished = self.workspace.folder_for(self.run, identity) / f"{FINISHED}{self.run}"
        if self.finished.exists():
            raise AlreadyFinished

    def plan(self, runner: Runner, sources: Sources, request: Request, is_shared: bool) -> Plan:
        if (name := (repr(sources), merged := self._merged(sources, request))) not in self._plans:
            scratch = self.workspace.scratch if is_shared else self.scratch
            with self._blaming_nobody(merged, request):
                self._plans[name] = plan_input(runner, sources, merged, scratch, is_shared)
        return self._plans[name]

    def read(self, runner: Runner, sources: Sources, request: Request, stage: str, keep: Keep) -> Counted:
        """As if for `request` alone."""
        merged = self._merged(sources, request)
        with self._blaming_nobody(merged, request):
            whole = self._read(runner, (repr(sources), merged), stage, keep)
        wanted, places = {"author", "text", UNREADABLE, *map(key, request.others)}, {"folder", "file"}
        came_unasked = places <= set(whole.rows.column_names) and not places <= set(merged.others)
        if "parent_folder" in whole.rows.column_names or (came_unasked and not merged.everything):
            wanted |= places  # the reader of text files always keeps them

        def is_wanted(name: str) -> bool:
            if name.startswith(" "):
                return request.activity or not name.startswith(activity_columns.ACTIVITY)
            return request.everything or name in wanted

        notes = {name: own for name, own in whole.notes.items() if request.activity or name != "activity_columns"}
        rows = whole.rows.select(list(filter(is_wanted, whole.rows.column_names)))
        return Counted(list(whole.parts), whole.lengths, rows, notes)

    @contextlib.contextmanager
    def _blaming_nobody(self, merged: Request, request: Request) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if merged is request or isinstance(error, ClusterError):
                raise
            self.merges = False
            raise NotShared from error

    def _merged(self, sources: Sources, request: Request) -> Request:
        label = [key(name) for name in request.others[:1]]
        is_measured = request.activity and activity_columns.locate([*label, "text"], -1)  # so it must be left out
        is_apart = request.colors or request.results or request.is_second or is_measured
        if is_apart or sources != self.inputs or not self.merges:
            return request
        return replace(
            request, others=self.others, activity=self.activity, everything=self.everything, is_labelled=False
        )

    def _read(self, runner: Runner, name: Any, stage: str, keep: Keep) -> Counted:
        if (name, keep) not in self._corpora:
            from_texts = keep == "counts" and self.needs_texts and name[0] == repr(self.inputs)
            texts = self._read(runner, name, stage, "texts") if from_texts else None
            own, plan = runner.checkpoints, self._plans[name]
            if own:
                sizes = sizing.most_bytes(), [piece.size for piece in plan.pieces]
                folder = self.workspace.folder_for(plan.stamp, name[1], keep, from_texts, runner.backend, sizes)
                runner.checkpoints = Checkpoints(folder, own.not_before)
            try:
                found = with_counts(runner, texts) if texts else count_corpus(runner, plan.pieces, stage, keep)
            finally:
                runner.checkpoints = own
            self._corpora[name, keep] = found
        return self._corpora[name, keep]
