"""Counts that are too large for one worker."""

import numpy as np
import pytest

from sociolect.cluster import checkpoints
from sociolect.cluster.runner import Runner
from sociolect.kernels.ngrams.blocks import Blocks, groups_with
from sociolect.kernels.shards import Sharded, homes_of
from sociolect.kernels.sparse import Rows

from .clusters import run_job


@pytest.mark.parametrize("seed", range(5))
def test_groups_that_span_shards_count_once(seed):
    rng = np.random.default_rng(seed)
    table, order = rng.poisson(0.3, (60, 9)), rng.permutation(60)
    groups, sizes = np.sort(rng.integers(7, size=60)), rng.integers(1, 30, 60)
    matrix, homes = Blocks.of([Rows.of(table)], [np.arange(9)]), homes_of(order, sizes, 100)
    assert (set(np.diff(homes[order].astype(int))), np.bincount(homes, sizes).max() < 130) == ({0, 1}, True)
    counts = Sharded([matrix.take(np.flatnonzero(homes == at)) for at in range(homes.max() + 1)], homes)
    expected = sum(table[order[groups == group]].any(axis=0) for group in range(7))
    assert groups_with(counts, order, groups, 9).tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["winnow", "ngrams", "audit"])
@pytest.mark.usefixtures("small_partitions")
def test_counts_on_disk_give_the_results_of_counts_in_memory(inputs, alone, name, tmp_path, monkeypatch):
    expected, loaded, load = alone(name), set(), checkpoints._OnDisk.__getitem__
    monkeypatch.setattr("sociolect.kernels.ngrams.svm._WINDOW_ENTRIES", 10_000)
    monkeypatch.setattr(Runner, "can_hold", lambda _, size, in_one_place=False: not (in_one_place and size))
    monkeypatch.setattr(checkpoints._OnDisk, "__getitem__", lambda own, at: loaded.add(at) or load(own, at))
    assert run_job(name, inputs, tmp_path) == expected
    assert len(loaded) > 2
