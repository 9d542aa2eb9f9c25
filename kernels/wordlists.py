"""Words that one class uses more than the rest (HaCohen-Kerner, Tzach and Asis, 2016, section 4)."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .counting import WordCounts
from .sparse import Rows

_Z_95 = 1.959964


@dataclass(frozen=True)
class ListRule:
    """What a word must reach to join a class's list."""

    min_count: int
    ratio: float
    raw_counts: bool
    min_authors: int

    def ratios(
        self, own: np.ndarray, rest: np.ndarray, own_size: np.ndarray, rest_size: np.ndarray
    ) -> np.ndarray:
        """One rounding only, so a word exactly at the limit qualifies. No use by the rest gives infinity."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return own / rest if self.raw_counts else (1.0 * own * rest_size) / (1.0 * rest * own_size)

    def candidates(self, by_class: WordCounts) -> pa.Array:
        """The words, sorted, that qualify for some class unless too few authors use them."""
        rows, sizes = by_class.rows, by_class.rows.totals()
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


def author_sums(
    by_author: Rows, classes: np.ndarray, sizes: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """Over authors, for each class and word: the sums of 1, x, x² and x·n.

    An author used the word x times in n words. Sums over separate sets of authors add up.
    """
    authors, uses = by_author.row_numbers(), by_author.counts.astype(np.float64)
    cells = classes[authors].astype(np.int64) * shape[1] + by_author.columns
    terms = (None, uses, uses**2, uses * sizes[authors])
    return np.stack([np.bincount(cells, term, shape[0] * shape[1]).reshape(shape) for term in terms])


def word_table(
    rule: ListRule, words: pa.Array, sums: np.ndarray, classes: np.ndarray, sizes: np.ndarray
) -> pa.Table:
    """One row for each word of each list, surest first. `classes` and `sizes` describe every author."""
    class_sums = np.stack([np.bincount(classes, term, sums.shape[1]) for term in (None, sizes, sizes**2.0)])
    everything = np.concatenate([sums, np.broadcast_to(class_sums[..., None], (3, *sums.shape[1:]))])
    owner, word = np.nonzero((sums[0] >= rule.min_authors) & (sums[1] >= rule.min_count))
    own = everything[:, owner, word]
    rest = everything.sum(1)[:, word] - own

    ratio = rule.ratios(own[1], rest[1], own[5], rest[5])
    finite = rule.ratios(own[1], np.maximum(rest[1], 0.5), own[5], rest[5])
    margin = np.exp(_Z_95 * np.sqrt(_log_rate_variance(*own[1:]) + _log_rate_variance(*rest[1:])))
    counts = {"count": own[1], "rest_count": rest[1], "authors": own[0], "rest_authors": rest[0]}
    table = pa.table(
        {"word": words.take(word), "class": owner}
        | {name: values.astype(np.int64) for name, values in counts.items()}
        | {"per_million": 1e6 * own[1] / own[5], "rest_per_million": 1e6 * rest[1] / np.maximum(rest[5], 1)}
        | {"ratio": ratio, "low": finite / margin, "high": ratio * margin}
    )
    order = [("class", "ascending"), ("low", "descending"), ("word", "ascending")]
    return table.filter(ratio >= rule.ratio).sort_by(order)


def _log_rate_variance(
    uses: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    authors: np.ndarray,
    size: np.ndarray,
    size_squares: np.ndarray,
) -> np.ndarray:
    """The variance of log(Σx / Σn) when authors are the sampled units, and never below a Poisson count's."""
    uses, size = np.maximum(uses, 0.5), np.maximum(size, 1)
    spread = squares / uses**2 - 2 * products / (uses * size) + size_squares / size**2
    return np.maximum(spread * authors / np.maximum(authors - 1, 1), 1 / uses)


def membership(vocabulary: pa.Array, lists: list[pa.Array]) -> np.ndarray:
    """A Boolean table of words by lists."""
    return np.stack([np.asarray(pc.is_in(vocabulary, words)) for words in lists], axis=1)


def shares(
    hits: np.ndarray, sizes: np.ndarray, prior: np.ndarray | float = 0.0, weight: float = 0.0
) -> np.ndarray:
    """The part of each row's words that is on each list, after adding `weight` words with `prior` shares.

    Without them a row with no words has zero.
    """
    return (hits + weight * prior) / np.where(sizes + weight > 0, sizes + weight, 1)[:, None]
