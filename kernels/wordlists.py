"""Words that one class uses more than the rest (HaCohen-Kerner, Tzach and Asis, 2016, section 4)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from .counting import WordCounts
from .sparse import Rows

Z_95 = 1.959964


@dataclass(frozen=True)
class ListRule:
    """What a word must reach to join a class's list."""

    min_count: int
    ratio: float
    raw_counts: bool
    min_authors: int

    def ratios(self, own: np.ndarray, rest: np.ndarray, own_size: np.ndarray, rest_size: np.ndarray) -> np.ndarray:
        """One rounding only, so a word exactly at the limit qualifies. No use by the rest gives infinity."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return own / rest if self.raw_counts else (1.0 * own * rest_size) / (1.0 * rest * own_size)

    def candidates(self, by_class: WordCounts, sizes: np.ndarray) -> pa.Array:
        """The words, sorted, that qualify for some class unless too few authors use them.

        `sizes` is the number of words in each class, including any that `by_class` leaves out.
        """
        rows = by_class.rows
        frequent = rows.counts >= self.min_count
        own, columns, own_size = (
            rows.counts[frequent],
            rows.columns[frequent],
            sizes[rows.row_numbers()[frequent]],
        )
        rest = np.bincount(rows.columns, rows.counts)[columns] - own
        chosen = columns[self.ratios(own, rest, own_size, sizes.sum() - own_size) >= self.ratio]
        words = by_class.words.take(np.unique(chosen))
        return words.take(pc.sort_indices(words))


def author_sums(by_author: Rows, classes: np.ndarray, sizes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Over authors, for each class and word: the sums of 1, x, x² and x·n.

    An author used the word x times in n words. Sums over separate sets of authors add up.
    """
    sums = np.zeros((*shape, 4))
    _add_authors(by_author.indptr, by_author.columns, by_author.counts, classes.copy(), sizes.copy(), sums)
    return sums.transpose(2, 0, 1)


@njit(nogil=True, cache=True)
def _add_authors(
    indptr: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    classes: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
) -> None:
    for author in range(len(classes)):
        for at in range(indptr[author], indptr[author + 1]):
            uses = float(counts[at])
            for term, value in enumerate((1.0, uses, uses * uses, uses * sizes[author])):
                sums[classes[author], words[at], term] += value


def word_table(rule: ListRule, words: pa.Array, sums: np.ndarray, classes: np.ndarray, sizes: np.ndarray) -> pa.Table:
    """One row for each word of each list, surest first. `classes` and `sizes` describe every author."""
    class_sums = np.stack([np.bincount(classes, term, sums.shape[1]) for term in (None, sizes, sizes**2.0)])
    everything = np.concatenate([sums, np.broadcast_to(class_sums[..., None], (3, *sums.shape[1:]))])
    owner, word = np.nonzero((sums[0] >= rule.min_authors) & (sums[1] >= rule.min_count))
    own = everything[:, owner, word]
    rest = everything.sum(1)[:, word] - own

    ratio = rule.ratios(own[1], rest[1], own[5], rest[5])
    scale = 1.0 if rule.raw_counts else np.maximum(rest[5], 1) / own[5]
    low, high = (scale * end for end in _count_ratio_interval(own[1:], rest[1:]))
    counts = {"count": own[1], "rest_count": rest[1], "authors": own[0], "rest_authors": rest[0]}
    table = pa.table(
        {"word": words.take(word), "class": owner}
        | {name: values.astype(np.int64) for name, values in counts.items()}
        | {"per_million": 1e6 * own[1] / own[5], "rest_per_million": 1e6 * rest[1] / np.maximum(rest[5], 1)}
        | {"ratio": ratio, "low": low, "high": high}
    )
    order = [("class", "ascending"), ("low", "descending"), ("word", "ascending")]
    return table.filter(ratio >= rule.ratio).sort_by(order)


def _count_ratio_interval(own: np.ndarray, rest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for the ratio of two counts, each first divided by how much its uses cluster.

    A thousand uses by one author then weigh as one observation. A normal interval around the log ratio
    would not do: its width levels off however far one author dominates.
    """
    uses, other_uses = own[0], rest[0]
    spread, other_spread = _dispersion(*own), _dispersion(*rest)
    pooled = uses * spread + other_uses * other_spread  # if the rest could have such authors too
    separate = other_uses * spread + uses * other_spread  # the design effect on the log ratio
    slack = Z_95**2 * np.maximum(pooled, separate)
    middle = 2 * uses * other_uses + slack + np.sqrt(slack * (slack + 4 * uses * other_uses))
    with np.errstate(divide="ignore"):
        return 2 * uses**2 / middle, middle / (2 * other_uses**2)


def _dispersion(
    uses: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    authors: np.ndarray,
    size: np.ndarray,
    size_squares: np.ndarray,
) -> np.ndarray:
    """The variance of a class's count when authors are the sampled units, over a Poisson count's. At least 1."""
    rate = uses / np.maximum(size, 1)
    residuals = squares - 2 * rate * products + rate**2 * size_squares
    return np.maximum(residuals * authors / np.maximum(authors - 1, 1) / np.maximum(uses, 1), 1)


def membership(vocabulary: pa.Array, lists: list[pa.Array]) -> np.ndarray:
    """A Boolean table of words by lists."""
    return np.stack([np.asarray(pc.is_in(vocabulary, words)) for words in lists], axis=1)


def shares(hits: np.ndarray, sizes: np.ndarray, prior: np.ndarray | float = 0.0, weight: float = 0.0) -> np.ndarray:
    """The part of each row's words that is on each list, after adding `weight` words with `prior` shares.

    Without them a row with no words has zero.
    """
    points = np.add(hits, weight * prior, dtype=np.float64, order="F")  # read by column from here on
    points /= np.where(sizes + weight > 0, sizes + weight, 1)[:, None]
    return points
