"""Search results as engines export them: the names of their columns, and where a JSON response keeps them."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from .errors import InputError, some

TITLES = ("title", "headline", "result_title", "page_title", "text", "name")
PARTS = {
    "snippet": ("snippet", "description", "summary", "abstract", "content", "body", "excerpt"),
    "url": ("url", "link", "href", "uri"),
    "query": ("query", "q", "search_query", "search_term", "keyword"),
    "subtopic": ("subtopic",),  # AMBIENT's label
}
# Keys in lower case and without underscores: those that hold results, the likeliest first, and those that never do.
_LISTS = "organicresults organic newsresults webpages web results items hits search value articles".split()
_ASIDES = re.compile(r"^ads?$|^paid|sponsor|menu|related|sitelinks|deeplinks|filter|^quer(y|ies)$")
_QUERIES = ("query", "q", "originalQuery", "original", "searchTerms", "term")
_SAMPLED_ROWS = 20

IsResult = Callable[[dict[str, Any]], bool]


def results_in(value: dict[str, Any], is_result: IsResult, where: str) -> list[Any] | None:
    """The rows of a response, each with any query that is stated above them. None if `value` is no response."""
    found = dict(_lists(value, is_result, ()))
    ranks = {path: min((_LISTS.index(name) for name in path if name in _LISTS), default=len(_LISTS)) for path in found}
    best = [path for path in found if ranks[path] == min(ranks.values())]
    if not best or ranks[best[0]] == len(_LISTS):
        if is_result(value) or any(name.lower() in PARTS["url"] + PARTS["snippet"] for name in value):
            return None
        if not best:
            return [] if "error" in value or "search_parameters" in value else None  # a search that failed
    if len(best) > 1:
        raise InputError(f"{where} holds the lists {some(['.'.join(path) for path in best])}. Save one, or join them.")
    rows, query = map(_unwrapped, found[best[0]]), next(_queries(value, 0), None)
    return [{"query": query} | row if query and isinstance(row, dict) else row for row in rows]


def _unwrapped(row: Any) -> Any:
    return row.get("_source", row) if isinstance(row, dict) else row  # as Elasticsearch has them


def _lists(
    value: dict[str, Any], is_result: IsResult, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for name, cell in value.items():
        name = name.lower().replace("_", "")
        if isinstance(cell, dict) and len(path) < 3 and (name == "query" or not _ASIDES.search(name)):
            yield from _lists(cell, is_result, (*path, name))
        elif isinstance(cell, list) and not _ASIDES.search(name):
            rows = [row for row in map(_unwrapped, cell[:_SAMPLED_ROWS]) if isinstance(row, dict)]
            if any(map(is_result, rows)) or (not cell and name in _LISTS and not is_result(value)):
                yield (*path, name), cell


def _queries(value: Any, depth: int) -> Iterator[str]:
    """The nearest to the top first."""
    value = value[0] if isinstance(value, list) and value else value
    if isinstance(value, dict) and depth < 3:
        yield from (value[name] for name in _QUERIES if isinstance(value.get(name), str))
        for name, cell in value.items():
            if name.lower().startswith(("quer", "search_", "searchq", "searchp", "request")):
                yield from _queries(cell, depth + 1)
