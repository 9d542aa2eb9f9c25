"""A phrase for each group: one that many of its results use, and few others."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..style.spelling import as_array, folded, plain
from .scripts import HANGUL, UNSPACED
from .terms import Terms

_BREAK = r"\s[-–—/]+\s|\.\.+|\.(?:\s|$)|[|:;,!?()\[\]{}<>…“”\"«»·•。，、：；！？（）「」『』【】《》،؛؟]"
_TOKEN = re.compile(rf"[{UNSPACED}]+|[^\s{UNSPACED}]+")
_IS_UNSPACED, _IS_KOREAN = re.compile(f"[{UNSPACED}]"), re.compile(f"[{HANGUL}]")
_LOOSE = re.compile("^[\u3040-\u309f的]|[のはがをにとでも的]$")  # an ending or a particle at its edge
_EDGES = "'‘’.-–—*_~/\\&+="
_MOST_WORDS, _MOST_CHARACTERS, _READ_CHARACTERS, _LONGEST = 4, 8, 300, 60
_SNIPPET_WEIGHT = 0.4

Key = tuple[str, ...]
Clauses = list[list[str]]  # a text's tokens, between its marks


def name_groups(groups: Sequence[Sequence[tuple[str, str]]], terms: Terms, query: str) -> list[str]:
    """From some of each group's titles and snippets. Larger groups come first, and no two get the same phrase."""
    runs = sorted((word for word in terms.asked if _IS_UNSPACED.match(word)), reverse=True)
    whole = [word for word in query.split() if _IS_UNSPACED.match(word)]
    breaks = re.compile("|".join([_BREAK, *map(re.escape, whole + runs)]))  # else a phrase would take half the query
    clauses = [[[_clauses(text, breaks) for text in result] for result in results] for results in groups]
    tokens = list(
        {token for results in clauses for result in results for text in result for own in text for token in own}
    )
    fold = dict(zip(tokens, folded(plain(as_array(tokens))).to_pylist(), strict=True))
    asked = [word for word in terms.asked if _IS_KOREAN.match(word)]
    idle = terms.stopped | terms.asked | {word for word in fold.values() if word.startswith(tuple(asked))}
    idle |= {word for word in fold.values() if not any(map(str.isalpha, word)) or word in query.casefold().split()}

    found, everywhere = [], Counter[Key]()
    for own in clauses:
        weights, shared = _count_phrases(own, fold, terms.stopped)
        everywhere.update(weights)
        found.append({key: (weights[key], spelling) for key, spelling in shared.items()})

    names, taken = [], set[Key]()
    for results, phrases in zip(groups, found, strict=True):
        merit = {
            key: weight**2 / everywhere[key] * (0.6 + 0.4 * size)
            for key, (weight, _) in phrases.items()
            if key not in taken and (size := _size(key, idle))
        }
        chosen = _choose(sorted(merit, key=lambda key: (-merit[key], key)), merit)
        taken.update(chosen[:1])
        shortest = min((title or snippet for title, snippet in results), key=lambda text: (len(text), text))
        name = ", ".join(phrases[key][1] for key in chosen) or " ".join(shortest.split())
        names.append(name if len(name) <= _LONGEST else f"{name[: _LONGEST - 1]}…")
    return names


def _count_phrases(
    results: list[list[Clauses]], fold: dict[str, str], stopped: set[str]
) -> tuple[Counter[Key], dict[Key, str]]:
    """Each one's weight in a group, and the commonest spelling of those that two or more results use."""
    weights, uses, spellings = Counter[Key](), Counter[Key](), defaultdict[Key, Counter[str]](Counter)
    for title, snippet in results:
        own: dict[Key, float] = {}
        for text, weight in ((snippet, _SNIPPET_WEIGHT), (title, 1.0)):
            for key, spelling in _phrases(text, fold, stopped):
                own[key] = weight
                spellings[key][spelling] += 1
        weights.update(own)
        uses.update(own.keys())
    return weights, {key: max(sorted(own), key=own.__getitem__) for key, own in spellings.items() if uses[key] > 1}


def _clauses(text: str, breaks: re.Pattern[str]) -> Clauses:
    clauses = (_TOKEN.findall(clause) for clause in breaks.split(text[:_READ_CHARACTERS]))
    return [[token.strip(_EDGES) or token for token in own] for own in clauses]


def _phrases(clauses: Clauses, fold: dict[str, str], stopped: set[str]) -> Iterator[tuple[Key, str]]:
    """Runs of words that neither start nor end in a stop word, and runs of characters in a script with no spaces."""
    for clause in clauses:
        for is_unspaced, run in itertools.groupby(clause, lambda token: bool(_IS_UNSPACED.match(token))):
            tokens = list(run)
            if is_unspaced:
                for token, size in itertools.product(tokens, range(2, _MOST_CHARACTERS + 1)):
                    yield from (
                        ((token[at : at + size],), token[at : at + size]) for at in range(len(token) - size + 1)
                    )
                continue
            words = [fold[token] for token in tokens]
            ends = [at for at, word in enumerate(words) if word not in stopped and word.strip(_EDGES)]
            for number, first in enumerate(ends):
                for last in itertools.takewhile(lambda last: last - first < _MOST_WORDS, ends[number:]):  # noqa: B023
                    yield tuple(words[first : last + 1]), " ".join(tokens[first : last + 1])


def _size(key: Key, idle: set[str]) -> float:
    """In words that say something, and half for each other. It is 0 for a phrase that only repeats the query."""
    if _IS_UNSPACED.match(key[0]):
        return 0 if _LOOSE.search(key[0]) else len(key[0]) / 2
    telling = sum(word not in idle for word in key)
    return telling and (telling + len(key)) / 2


def _choose(ranked: list[Key], merit: dict[Key, float]) -> list[Key]:
    """A single word gets a second phrase beside it, if one is nearly as good and says something else."""
    if not ranked or len(ranked[0]) > 1 or _IS_UNSPACED.match(best := ranked[0][0]):
        return ranked[:1]
    others = (key for key in ranked[1:20] if not any(best[:4] in word or word[:4] in best for word in key))
    return [ranked[0], *itertools.islice((key for key in others if merit[key] >= merit[ranked[0]] / 3), 1)]
