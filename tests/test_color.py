import colorsys
import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from sociolect.kernels import ColorQuantizer, color, themes
from sociolect.kernels.engines import array_module

SPELLINGS = {
    0xC0DEED: [
        *("C0DEED", "#c0deed", " #C0DEED\xa0", "0xC0DEED", "#c0deed80", "'C0DEED"),
        *("rgb(192,222,237)", "RGB(192, 222, 237)", "rgba(192 222 237 / 0.5)", "rgb(191.6, 222, 237)"),
    ],
    0xFFFFFF: ["#fff", "FFF", "#ffff", "rgb(100%, 100%, 100%)"],
    0x112233: ["#123", "112233.0"],
    0x1E2020: ["1E2020"],
    0x009999: ['="009999"'],
    color.RESTORED: ["0", "000", "0.0"],
    0x9999 | color.RESTORED: ["9999", "9999.0"],
    0x123 | color.RESTORED: ["123"],
    color.EMPTY: ["", " ", None, "NULL", "NA", "nan"],
    color.UNREADABLE: [
        *("1.10E+17", "1,10E+17", "1e+05", "1e5", "2-Feb-45", "02/02/1945", "2210000000", "-5", "12.5", "#", "#12345"),
        *(
            "C0DEE",
            "C0DEEDD",
            "C0DEEG",
            "red",
            "navy",
            "rgb(1,2,3e2)",
            "rgb(1,2,.)",
            "１２３",
            "rgb(256,0,0)",
            "rgb(1,2)   ",
            "rgb(1,2,3",
            "rgb(-1,2,3)",
        ),
    ],
}


@pytest.mark.parametrize(("cell", "expected"), [(cell, value) for value, cells in SPELLINGS.items() for cell in cells])
def test_a_spelling(cell, expected):
    assert color.parse(pa.chunked_array([["rgb(", cell], ["0)"]])[1:])[0] == expected


def test_any_colour_survives_each_way_of_writing_it():
    values = np.random.default_rng(0).integers(1 << 24, size=3000)
    for write in ("{:06X}".format, "#{:06x}".format, lambda v: f"rgb({v >> 16}, {v >> 8 & 255}, {v & 255})"):
        assert color.parse(pa.array(map(write, values.tolist()))).tolist() == values.tolist()


def test_known_ranks(backend):
    cells = [["000000", "FFFFFF", "FF0000", "0084B4", "C0DEED", "FF6699"]]
    assert ColorQuantizer(backend=backend).fit_transform(cells).tolist() == [[0, 28, 35, 291, 319, 505]]


def exact_key(levels):
    hue, saturation, value = colorsys.rgb_to_hsv(*levels)
    return Fraction(hue).limit_denominator(2000) % 1, value, Fraction(saturation).limit_denominator(300)


@pytest.mark.parametrize("bits", [1, 2, 3, 4])
@pytest.mark.parametrize("rounding", ["nearest", "truncate"])
def test_ranks_equal_a_sort_by_fractions(bits, rounding, backend):
    top = (1 << bits) - 1
    ranks = {c: at for at, c in enumerate(sorted(itertools.product(range(top + 1), repeat=3), key=exact_key))}
    nearest = [min(range(top + 1), key=lambda level: abs(Fraction(255 * level, top) - c)) for c in range(256)]
    level = nearest if rounding == "nearest" else [c >> 8 - bits for c in range(256)]
    colors = np.random.default_rng(bits).integers(1 << 24, size=(20_000, 2))
    expected = [ranks[level[c >> 16], level[c >> 8 & 255], level[c & 255]] for c in colors.ravel().tolist()]
    assert color.rank(colors, bits, rounding, array_module(backend == "gpu")).ravel().tolist() == expected
    assert color.rank(color.spectrum(bits), bits, rounding).tolist() == list(range(len(ranks)))


def test_close_hues_stay_apart_with_many_bits():
    some = np.sort(np.random.default_rng(0).integers((1 << 18) - 1, size=3000))
    levels = color.spectrum(6)[np.c_[some, some + 1], None] >> np.array([18, 10, 2]) & 63
    assert all(exact_key(before) < exact_key(after) for before, after in levels.tolist())


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table, lambda d: np.array(list(d.values())).T])
def test_the_transformer_takes_any_table(container):
    found = ColorQuantizer(None).fit_transform(container({"a": ["#fff", None], "b": [9999, 0]}))
    np.testing.assert_array_equal(found, [[0xFFFFFF, 0x009999], [np.nan, 0]])


def test_what_a_number_means_is_fixed_by_fit():
    cells = pd.DataFrame({"link": ["C0DEED", 9999, 333333, pd.Timestamp("1945-02-02")]})
    quantizer = ColorQuantizer().fit(cells)
    np.testing.assert_array_equal(quantizer.transform(cells)[:, 0], [319, 269, 1, np.nan])
    assert quantizer.transform(cells[1:3].astype(int)).tolist() == [[269], [1]]


def test_an_array_of_numbers_is_packed_colours():
    assert ColorQuantizer().fit_transform(np.array([[0xC0DEED, 0xFF0000]])).tolist() == [[319, 35]]
    with pytest.raises(ValueError, match="0xRRGGBB"):
        ColorQuantizer().fit([[1 << 24]])


def test_oklab_of_white_and_red():
    expected = [[1, 0, 0], [0.628, 0.225, 0.126]]  # from CSS Color 4
    np.testing.assert_allclose(color.oklab(np.array([0xFFFFFF, 0xFF0000])).T, expected, atol=1e-3)


def test_designs_and_subsets():
    default, dark = themes.THEMES[0].tolist(), [0x131516, 0x333333, 0x009999, 0xEFEFEF, 0xEEEEEE]
    rows = [default, dark, [*default[:2], 5, *default[3:]], [0, 1, 2, 3, 4], [9, 1, 2, 3, 4], [-1, *dark[1:]], [-1] * 5]
    design = themes.designs(np.array(rows), themes.FIELDS)
    assert " ".join(themes.DESIGNS[at] for at in design) == "default preset custom custom custom preset unknown"
    found = themes.subsets(np.array(rows), themes.FIELDS, design)
    expected = {"T1": [0, 1, 2, 3, 4, 5, 6], "T2": [1, 3, 4, 5], "T3": [2, 3, 4], "T4": [2, 4]}
    assert {name: np.flatnonzero(inside).tolist() for name, inside in found.items()} == expected
    assert len(np.unique(themes.THEMES, axis=0)) == 19
