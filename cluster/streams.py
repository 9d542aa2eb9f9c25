"""The passes that turn a corpus's texts into one stream of n-gram counts, and try settings on it."""

import functools
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed
from dask.delayed import Delayed

from ..kernels import winnow
from ..kernels.alphabet import SAMPLED_CHARACTERS
from ..kernels.buffers import Strings
from ..kernels.characters import Vocabulary, evened, ngram_engine
from ..kernels.engines import Backend
from ..kernels.sparse import Rows, stack
from .partitions import Counted
from .runner import Runner, Stage


def sample_texts(runner: Runner, corpus: Counted, rows: np.ndarray) -> pa.ChunkedArray:
    """The beginnings of these rows' texts, in the order of `rows`."""
    masks = corpus.split(np.bincount(rows, minlength=len(corpus.rows)) > 0)
    found = runner.compute([delayed(_beginnings)(part, mask) for part, mask in zip(corpus.parts, masks, strict=True)])
    return pa.chunked_array([chunk for texts in found for chunk in texts.chunks], found[0].type).take(
        rows.argsort().argsort()
    )


def count_ngrams(runner: Runner, stage: Stage, corpus: Counted, vocabulary: Vocabulary) -> list[Delayed]:
    """Each partition's counts, left on its worker."""
    shared, n_bytes = delayed(vocabulary, traverse=False), corpus.n_bytes
    parts, engines = runner.split([delayed(_count)(part, shared, runner.backend, n_bytes) for part in corpus.parts])
    stage.engines.update(engines)
    return parts


def stream_counts(runner: Runner, stage: Stage, corpus: Counted, vocabulary: Vocabulary) -> Delayed:
    """All the counts on one worker, since a shuffled stream runs across partitions. The corpus gives up its texts."""
    parts = count_ngrams(runner, stage, corpus, vocabulary)
    corpus.parts.clear()
    return runner.persist([delayed(stack)(parts)])[0]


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
