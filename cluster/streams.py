"""The passes that turn a corpus's texts into one stream of n-gram counts, and try settings on it."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed
from dask.delayed import Delayed

from ..corpus.pieces import most_bytes
from ..corpus.roster import LENGTH
from ..kernels import winnow
from ..kernels.alphabet import SAMPLED_CHARACTERS
from ..kernels.buffers import Strings
from ..kernels.characters import Vocabulary, evened, ngram_engine
from ..kernels.engines import Backend
from ..kernels.shards import Sharded, homes_of
from ..kernels.sparse import Rows, stack
from .checkpoints import anew, in_turn
from .graphs import sharded, tree
from .partitions import Counted
from .runner import Runner, Stage

_PARTITIONS_PER_SHARD = 8
_ENTRY_BYTES, _ENTRIES_PER_ROOT = 4, 14  # a long text's distinct n-grams grow about as the root of its bytes


def sample_texts(runner: Runner, corpus: Counted, rows: np.ndarray) -> pa.ChunkedArray:
    """The beginnings of these rows' texts, in the order of `rows`."""
    masks = corpus.split(np.bincount(rows, minlength=len(corpus.rows)) > 0)
    found = runner.compute([delayed(_beginnings)(part, mask) for part, mask in zip(corpus.parts, masks, strict=True)])
    return pa.chunked_array([chunk for texts in found for chunk in texts.chunks], found[0].type).take(
        rows.argsort().argsort()
    )


@dataclass(frozen=True)
class Stream:
    """A corpus's counts, in shards that follow the order in which its rows are learned."""

    shards: list[Delayed]
    homes: np.ndarray
    width: int
    n_bytes: int

    @classmethod
    def of(cls, runner: Runner, stage: Stage, corpus: Counted, vocabulary: Vocabulary, order: np.ndarray) -> Stream:
        """Rows that `order` lacks come last. The corpus gives up its texts."""
        lengths = corpus.rows[LENGTH].to_numpy()
        sizes = (_ENTRY_BYTES * np.minimum(2 * lengths, _ENTRIES_PER_ROOT * np.sqrt(lengths))).astype(np.int64) + 8
        counted = sharded(count_ngrams(runner, stage, corpus, vocabulary, n_bytes := int(sizes.sum())), corpus.lengths)
        corpus.parts.clear()
        order = np.r_[order, np.flatnonzero(np.bincount(order, minlength=len(lengths)) == 0)]
        homes = homes_of(order, sizes, _PARTITIONS_PER_SHARD * most_bytes())
        shards = [delayed(_shard)(counted, np.flatnonzero(homes == at)) for at in range(homes.max() + 1)]
        return cls(runner.persist(shards, n_bytes), homes, len(vocabulary), n_bytes)

    @property
    def counts(self) -> Sharded:
        return Sharded(in_turn(self.shards), delayed(self.homes))

    def take(self, rows: np.ndarray) -> Delayed:
        located = Sharded(self.shards, self.homes).locate(rows)
        pieces = [anew(self.shards[number]).take(places) for number, places, _ in located]
        return delayed(stack)(pieces).take(np.argsort(np.concatenate([at for _, _, at in located])))

    def of_columns(self, runner: Runner, chosen: np.ndarray) -> Stream:
        targets = np.full(self.width, -1)
        targets[chosen] = np.arange(len(chosen))
        shards = runner.persist([anew(shard).move(targets).narrowed() for shard in self.shards], self.n_bytes)
        return replace(self, shards=shards, width=len(chosen))

    def by_group(self, runner: Runner, groups: np.ndarray, n_groups: int) -> np.ndarray:
        """Groups by columns, leaving out the rows of group -1."""
        sums = [anew(own).by_group(groups[self.homes == at], n_groups) for at, own in enumerate(self.shards)]
        return runner.compute([tree(sum, [own.dense(self.width) for own in sums])])[0]


def count_ngrams(
    runner: Runner, stage: Stage, corpus: Counted, vocabulary: Vocabulary, wanted_together: int = 0
) -> list[Delayed]:
    """Each partition's counts, left on its worker."""
    shared = delayed(vocabulary, traverse=False)
    tasks = [delayed(_count)(own, shared, runner.backend, corpus.n_bytes) for own in corpus.parts]
    parts, engines = runner.split(tasks, wanted_together)
    stage.engines.update(engines)
    return parts


def score(runner: Runner, learner: winnow.Learner, parts: Sequence[Delayed]) -> np.ndarray:
    """The averaged scores of the parts' rows, one part after another."""
    shared = delayed(learner, traverse=False)
    return np.concatenate(runner.compute([shared.score(anew(part))[winnow.AVERAGED] for part in parts]))


def tune(
    runner: Runner,
    stage: Stage,
    rows: Delayed,
    labels: np.ndarray,
    shape: tuple[int, int],
    checked: Sequence[np.ndarray],
    settings: Sequence[winnow.Setting],
) -> np.ndarray:
    """Each setting's accuracy, plain and averaged, over the `checked` rows of each fold. A GPU gets one long task."""
    (n_entries,) = runner.compute([rows.counts.size])
    engine = functools.partial(winnow.grid_engine, runner.backend, len(settings) * len(checked), shape[1], n_entries)
    on_gpu = runner.client is None and engine() == "cupy"  # a cluster's workers each decide for themselves
    n_shares = 1 if on_gpu else min(len(settings), runner.n_threads)
    tasks = [
        delayed(_count_right)(delayed(settings[at::n_shares], traverse=False), rows, labels, shape, mask, engine)
        for mask in checked
        for at in range(n_shares)
    ]
    right = np.zeros((len(settings), 2))
    for number, (counts, used) in enumerate(runner.compute(tasks)):
        right[number % n_shares :: n_shares] += counts
        stage.engines.add(used)
    return right / sum(mask.sum() for mask in checked)


def _beginnings(texts: Strings, mask: np.ndarray) -> pa.ChunkedArray:
    return pc.utf8_slice_codeunits(evened(texts.filter(mask)), 0, SAMPLED_CHARACTERS)


def _count(texts: Strings, vocabulary: Vocabulary, backend: Backend, corpus_bytes: int) -> tuple[Rows, str]:
    engine = ngram_engine(backend, corpus_bytes)
    return vocabulary.count(evened(texts), engine), engine


def _shard(counted: Sharded, rows: np.ndarray) -> Rows:
    return counted.gather(rows, stack)[0]


def _count_right(
    settings: list[winnow.Setting],
    rows: Rows,
    labels: np.ndarray,
    shape: tuple[int, int],
    is_checked: np.ndarray,
    choose_engine: Callable[[], str],
) -> tuple[np.ndarray, str]:
    engine = choose_engine()
    return winnow.count_right(settings, rows, labels, shape, is_checked, engine), engine
