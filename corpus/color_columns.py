"""Which columns hold a profile's colours. Each fills a slot: one of Twitter's five fields, or else its own name."""

from collections.abc import Sequence

COLOR = " color "  # before a slot, as its column's name
Slots = tuple[tuple[str, str], ...]  # each with its column's key, or "" if any usual name will do

_STEMS = {
    "background": ("background", "bg"),
    "text": ("text",),
    "link": ("link",),
    "fill": ("sidebar_fill", "fill"),
    "border": ("sidebar_border", "border", "sidebar"),  # CrowdFlower's sidebar_color holds the themes' borders
}
ANY_USUAL: Slots = tuple((field, "") for field in _STEMS)


def usual_tiers(slot: str) -> list[list[str]]:
    """The likeliest first. Some exports run the words together, as in profileLinkColor."""
    names = [
        f"{owner}{stem}_colo" for owner in ("profile_", "user_profile_", "", "user_") for stem in _STEMS.get(slot, ())
    ]
    return [[spelling + end for spelling in (name, name.replace("_", "")) for end in ("r", "ur")] for name in names]


def slots_for(keys: Sequence[str]) -> Slots:
    """For the columns that a user named. Five whose names say nothing are taken to be in the paper's order."""
    fields = [
        next((f for f, stems in _STEMS.items() if any(name in tier for tier in (stems, *usual_tiers(f)))), None)
        for name in keys
    ]
    if len(keys) == len(_STEMS) and not any(fields):
        return tuple(zip(_STEMS, keys, strict=True))
    return tuple((f if f and fields.count(f) == 1 else name, name) for f, name in zip(fields, keys, strict=True))
