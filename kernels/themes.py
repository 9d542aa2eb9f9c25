"""Twitter's 19 ready-made designs, and the paper's four subsets of profiles."""

from collections.abc import Sequence

import numpy as np

FIELDS = ("background", "text", "link", "fill", "border")
DESIGNS = ("default", "preset", "custom", "unknown")
_THEMES = """
    C0DEED 333333 0084B4 DDEEF6 C0DEED    C6E2EE 663B12 1F98C7 DAECF4 C6E2EE    EDECE9 634047 088253 E3E2DE D3D2CF
    0099B9 3C3940 0099B9 95E8EC 5ED4DC    352726 3E4415 D02B55 99CC33 829D5E    709397 333333 FF3300 A0C5C7 86A4A6
    EBEBEB 333333 990000 F3F3F3 DFDFDF    8B542B 333333 9D582E EADEAA D9B17E    1A1B1F 666666 2FC2EF 252429 181A1E
    642D8B 3D1957 FF0000 7AC3EE 65B0DA    FF6699 362720 B40B43 E5507E CC3366    BADFCD 0C3E53 FF0000 FFF7CC F2E195
    B2DFDA 333333 93A644 FFFFFF EEEEEE    131516 333333 009999 EFEFEF EEEEEE    022330 333333 0084B4 C0DFEC A8C7F7
    9AE4E8 333333 0084B4 DDFFCC BDDCAD    DBE9ED 333333 CC3366 E6F6F9 DBE9ED    ACDED6 333333 038543 F6F6F6 EEEEEE
    FFF04D 333333 0099CC F6FFD1 FFF8AD
"""
THEMES = np.array([int(color, 16) for color in _THEMES.split()], np.int32).reshape(-1, len(FIELDS))  # the default first


def designs(colors: np.ndarray, fields: Sequence[str | None]) -> np.ndarray:
    """Each row's place in `DESIGNS`, by the colours that it has. A column whose field is None is not looked at."""
    possible, is_known = np.full(len(colors), (1 << len(THEMES)) - 1, np.int32), np.zeros(len(colors), bool)
    for column, field in zip(colors.T, fields, strict=True):
        if field is not None:
            column = np.ascontiguousarray(column)
            for number, color in enumerate(THEMES[:, FIELDS.index(field)]):
                possible &= ~(((column != color) & (column >= 0)).astype(np.int32) << number)
            is_known |= column >= 0
    return np.select([~is_known, possible & 1 > 0, possible > 0], [3, 0, 1], 2).astype(np.int8)


def subsets(colors: np.ndarray, fields: Sequence[str | None], design: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of T1, and of those among T2 to T4 that these fields can tell."""
    found = {"T1": np.ones(len(colors), bool)}
    if any(fields):
        is_custom = design == DESIGNS.index("custom")
        found |= {"T2": is_custom | (design == DESIGNS.index("preset")), "T3": is_custom}
    if "background" in fields:
        background = colors[:, fields.index("background")]
        found["T2"] = np.where(background < 0, found["T2"], background != THEMES[0, 0])
        found["T4"] = found["T3"] & (background != 0) & (background != 0xFFFFFF)
    return found
