"""Search results as engines export them: the names of their columns, and where a JSON response keeps them."""

from collections.abc import Callable, Iterator
from typing import Any

TITLES = ("title", "headline", "result_title", "page_title", "text", "name")
PARTS = {
    "snippet": ("snippet", "description", "summary", "abstract", "content", "body", "excerpt"),
    "url": ("url", "link", "href", "uri"),
    "query": ("query", "q", "search_query", "search_term", "keyword"),
    "subtopic": ("subtopic",),  # AMBIENT's label
}
_LISTS = ("organic_results", "organic", "webPages", "web", "results", "items", "value")  # before ads and the like
_QUERIES = ("query", "q", "originalQuery", "original", "searchTerms")

IsResult = Callable[[dict[str, Any]], bool]


def results_in(response: dict[str, Any], is_result: IsResult) -> list[Any] | None:
    """The rows of a response, each with its query if that is stated above them."""
    if not (found := list(_lists(response, is_result, ()))):
        return None
    rows = min(
        found, key=lambda own: (min((_LISTS.index(k) for k in own[0] if k in _LISTS), default=99), -len(own[1]))
    )[1]
    query = next(_queries(response, rows, 0), None)
    return [{"query": query} | row if query and isinstance(row, dict) else row for row in rows]


def _lists(
    value: dict[str, Any], is_result: IsResult, path: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    for name, cell in value.items():
        if isinstance(cell, dict) and len(path) < 3 and name != "queries":  # Google's has titles of its own
            yield from _lists(cell, is_result, (*path, name))
        elif (isinstance(cell, list) and cell and isinstance(cell[0], dict) and is_result(cell[0])) or (
            cell == [] and name in _LISTS
        ):
            yield (*path, name), cell


def _queries(value: Any, rows: list[Any], depth: int) -> Iterator[str]:
    """The nearest to the top first."""
    value = value[0] if isinstance(value, list) and value and value is not rows else value
    if isinstance(value, dict) and depth < 3:
        yield from (value[name] for name in _QUERIES if isinstance(value.get(name), str))
        for name, cell in value.items():
            if name.lower().startswith(("quer", "search", "request")):
                yield from _queries(cell, rows, depth + 1)
