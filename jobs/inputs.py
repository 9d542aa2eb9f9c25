"""A job's corpora: planned where the files are, read once, and told apart by a fingerprint."""

import hashlib
from pathlib import Path

import pyarrow as pa
from dask import delayed

from ..cluster.partitions import WORDS
from ..cluster.runner import Runner
from ..corpus import pieces as sizing
from ..corpus.columns import UNREADABLE, Request
from ..corpus.roster import LENGTH
from ..corpus.sources import Plan, Sources, local_paths, plan_corpus, portable
from ..kernels.counting import hash_each

_CHECKED_PATHS = 1000


def plan_input(runner: Runner, sources: Sources, request: Request, scratch: Path, is_shared: bool) -> Plan:
    """On a cluster that sees `scratch`, a worker downloads, unpacks and finds where rows end."""
    if runner.workers is None:
        return plan_corpus(sources, request, str(scratch))
    paths = portable(sources)
    runner.workers.check_sight([path for path in local_paths(sources)[:_CHECKED_PATHS] if path.exists()])
    if paths is None or not is_shared:
        return plan_corpus(sources, request, str(scratch))
    with runner.stage("plan", "pyarrow"):
        return runner.compute(
            [delayed(_plan)(delayed((paths, request), traverse=False), scratch, sizing.most_bytes())]
        )[0]


def _plan(wanted: tuple[list[str], Request], scratch: Path, partition_bytes: int) -> Plan:
    with sizing.limited_to(partition_bytes):
        return plan_corpus(*wanted, str(scratch))


def fingerprint(rows: pa.Table) -> str:
    """Of every text and every other cell that was read, in order, whatever files they came from."""
    digest = hashlib.sha256()
    for name in sorted(set(rows.column_names) - {WORDS, LENGTH, UNREADABLE}):
        for cells in rows[name].chunks:
            if pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type):
                digest.update(hash_each(cells).data)
            elif pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type):
                digest.update(cells.fill_null(0).to_numpy().data)
    return digest.hexdigest()[:32]
