"""The passes over a corpus's counts that make word lists and measure rows against them."""

import itertools
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask import delayed
from dask.delayed import Delayed

from ..kernels import wordlists
from ..kernels.counting import WordCounts, merge
from ..kernels.sparse import Rows, stack
from .graphs import tree
from .partitions import Counted
from .runner import Runner

_PARTS_PER_BUCKET = 8


@dataclass(frozen=True)
class Selected:
    """A corpus's counts of a few words, by partition."""

    words: pa.Array
    parts: list[Delayed]


@dataclass(frozen=True)
class _AuthorShare:
    """One partition's counts for the authors of one bucket."""

    authors: np.ndarray
    rows: Rows


def candidate_words(runner: Runner, corpus: Counted, labels: np.ndarray, rule: wordlists.ListRule) -> pa.Array:
    """Apply `rule` to the whole corpus's counts by class. Rows labelled -1 take no part."""
    sizes = np.bincount(labels + 1, corpus.words)[1:]
    parts = zip(corpus.parts, corpus.split(labels), strict=True)
    by_class = [delayed(WordCounts.by_group)(part, groups, len(sizes)) for part, groups in parts]
    # Most distinct words are rare, and hashed totals rule them out before they are merged or moved.
    hashed = [(part, delayed(WordCounts.buckets)(part)) for part in by_class]
    ceilings = tree(sum, [delayed(WordCounts.ceilings)(*pair) for pair in hashed])
    frequent = [delayed(WordCounts.pruned)(*pair, ceilings, rule.min_count) for pair in hashed]
    return runner.compute([delayed(rule.candidates)(tree(merge, frequent), sizes)])[0]


def select_words(runner: Runner, corpus: Counted, words: pa.Array) -> Selected:
    shared = delayed(words, traverse=False)
    return Selected(words, runner.persist([delayed(_select)(part, shared) for part in corpus.parts]))


def author_sums(
    runner: Runner, selected: Selected, authors: list[np.ndarray], classes: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """`wordlists.author_sums` for authors whose rows may lie in any partitions. Author -1 takes no part."""
    n_buckets, shape = -(-len(authors) // _PARTS_PER_BUCKET), (int(classes.max()) + 1, len(selected.words))
    # Buckets follow the order of first rows, so a partition of a corpus that is grouped by author feeds one or two.
    everyone = pc.unique(pa.chunked_array(authors)).to_numpy()
    everyone = everyone[everyone >= 0]
    ranks, size = np.full(len(classes) + 1, -1, np.int32), -(-len(everyone) // n_buckets)
    ranks[everyone] = np.arange(len(everyone))
    shares = defaultdict(list)
    for part, own in zip(selected.parts, authors, strict=True):
        split = delayed(_by_bucket)(part, ranks[own], size)
        for bucket in np.unique(ranks[own[own >= 0]] // size).tolist():
            shares[bucket].append(split[bucket])
    members = {bucket: everyone[bucket * size :][:size] for bucket in sorted(shares)}
    sums = [delayed(_bucket_sums)(shares[at], classes[own], sizes[own], shape) for at, own in members.items()]
    return runner.compute([tree(sum, sums)])[0]


def list_hits(runner: Runner, selected: Selected, lists: list[pa.Array]) -> np.ndarray:
    """How many of each row's words are on each list."""
    members = delayed(wordlists.membership(selected.words, lists), traverse=False)
    return np.concatenate(runner.compute([delayed(Rows.times)(part, members) for part in selected.parts]))


def detect_languages(runner: Runner, corpus: Counted, among: np.ndarray) -> list[str]:
    """Of the rows `among`."""
    from ..kernels.style import languages  # it loads SciPy, which only parts of speech need

    parts = zip(corpus.parts, corpus.split(among - 1), strict=True)
    markers = [delayed(languages.marker_counts)(delayed(WordCounts.by_group)(*part, 1)) for part in parts]
    return languages.languages_by(runner.compute([tree(sum, markers)])[0])


def with_tag_hits(
    runner: Runner, corpus: Counted, hits: np.ndarray, languages: list[str], tags: list[str]
) -> np.ndarray:
    """`hits`, then how many of each row's words have each tag."""
    if not tags:
        return hits
    from ..kernels.style.languages import count_tags

    found = runner.compute([delayed(count_tags)(part, languages, tags) for part in corpus.parts])
    return np.hstack([hits, np.concatenate(found)])


def _select(counts: WordCounts, words: pa.Array) -> Rows:
    return counts.select(words).narrowed(columns=len(words) <= 1 << 16)


def _by_bucket(rows: Rows, ranks: np.ndarray, size: int) -> dict[int, _AuthorShare]:
    present = np.unique(ranks[ranks >= 0])
    by_author = rows.by_group(np.where(ranks >= 0, np.searchsorted(present, ranks), -1), len(present))
    buckets, firsts = np.unique(present // size, return_index=True)
    spans = zip(buckets.tolist(), itertools.pairwise([*firsts, len(present)]), strict=True)
    return {at: _AuthorShare(present[first:stop] % size, by_author.between(first, stop)) for at, (first, stop) in spans}


def _bucket_sums(
    shares: list[_AuthorShare], classes: np.ndarray, sizes: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    authors = np.concatenate([share.authors for share in shares])
    by_author = stack([share.rows for share in shares]).by_group(authors, len(classes))
    return wordlists.author_sums(by_author, classes, sizes, shape)
