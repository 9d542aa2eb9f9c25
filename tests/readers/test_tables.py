"""Tables in memory, Parquet and workbooks."""

import datetime
import io
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sociolect.corpus import InputError
from sociolect.jobs import convert, inspect

from ..reference import write_csv
from .samples import EXPECTED, ROWS, column, read, write


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
def test_tables_and_parquet_give_text_for_numbers(make, tmp_path):
    table = make({"user_id": [7, None, 8], "group": [1.0, float("nan"), 2.5], "body": ["a", None, "c"], "x": [[1]] * 3})
    expected = [("a", "7", "1"), (None, None, None), ("c", "8", "2.5")]
    pq.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=2)
    for source in (table, tmp_path / "a.parquet"):
        assert [(row["text"], row["author"], row["group"]) for row in read(source, "group")] == expected


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(EXPECTED).astype("category"),
        pd.DataFrame(EXPECTED).set_index("author"),
        pl.DataFrame(EXPECTED).cast({"group": pl.Categorical}),
        pl.DataFrame(EXPECTED).lazy(),
        pa.table(pl.DataFrame(EXPECTED).cast({"group": pl.Categorical})),
        pa.RecordBatch.from_pylist(EXPECTED),
        pa.Table.from_pylist([{"text": r["text"], "user": {"id": r["author"], "group": r["group"]}} for r in EXPECTED]),
    ],
    ids=range(7),
)
def test_a_table_of_any_make_reads_and_converts_the_same(table, tmp_path):
    assert read(table, "group") == EXPECTED
    convert.run([table, table], tmp_path / "c")
    assert sorted(map(str, read(tmp_path / "c", "group"))) == sorted(map(str, read(table, "group") * 2))


@pytest.mark.gpu
def test_a_cudf_table():
    import cudf

    assert read(cudf.DataFrame(EXPECTED), "group") == EXPECTED


def test_a_pandas_column_of_mixed_values():
    assert column(pd.DataFrame({"text": ["one", 42, None, float("nan")]})) == ["one", "42", None, None]


def test_named_columns_win_and_the_displaced_ones_are_kept():
    table = pa.table({"text": ["t"], "story": ["s"], "author": ["a"], "pen": ["p"]})
    found = read(table, text="Story", author="pen", everything=True)
    assert found == [{"text": "s", "author": "p", "text_2": "t", "author_2": "a"}]


@pytest.mark.parametrize("strings", [[b"\xff"], [b"\xc3", b"\xa9"]])
def test_bytes_that_are_not_utf8_in_a_table_are_refused(strings):
    with pytest.raises(InputError, match="cannot be read as text"):
        read(pa.table({"text": pa.array(strings).view(pa.string())}))


def test_a_document_over_the_limit():
    with pytest.raises(InputError, match="limit of 32 MB"):
        read(pa.table({"text": ["x" * (33 << 20)]}))


def test_parquet_columns_in_folder_names_and_in_structs(tmp_path):
    rows = [{"text": row["text"], "user": {"id": row["author"]}, "group": row["group"]} for row in EXPECTED]
    pq.write_to_dataset(pa.Table.from_pylist(rows), tmp_path, partition_cols=["group"])
    assert read(tmp_path, "group") == EXPECTED


def test_a_column_may_have_another_type_in_another_input(tmp_path):
    inputs = [pa.table({"text": ["a"], "age": [17]}), write_csv(tmp_path / "a.csv", [["text", "age"], ["b", "17"]])]
    assert inspect.run(inputs)["columns"]["age"]["commonest"] == {"17": 2}


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_parquet_file_that_is_cut_short(tmp_path, kept):
    pq.write_table(pa.Table.from_pylist(EXPECTED), path := tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"a\.parquet is damaged"):
        read(write(path, path.read_bytes()[: int(kept * path.stat().st_size)]))


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "sheets",
    [
        {"posts": ROWS},
        {"posts": [["My export"], [], *([None, *row] for row in ROWS), [], [" "]]},
        {"posts": ROWS[1:]},
        {"about": [["Collected in May"]], "posts": ROWS},
    ],
    ids=["clean", "title and margin", "no header", "cover sheet"],
)
def test_a_workbook_laid_out_another_way_reads_the_same(tmp_path, sheets):
    assert read(workbook(tmp_path / "a.xlsx", **sheets), "group") == EXPECTED


def test_a_workbook_with_no_header_loose_labels_and_a_stray_cell(tmp_path):
    rows = [[f"this is the post with number {n}", ["M", " m", "F ", "F"][n % 4]] for n in range(40)]
    path = workbook(tmp_path / "a.xlsx", training=[*rows, {"A": "one more", "B": "M", "XEW": 0}])
    found = inspect.run(path, label="gender")
    assert {name: sizes["documents"] for name, sizes in found["classes"].items()} == {"F": 20, "M": 21}


def test_cells_that_excel_typed(tmp_path):
    cells = {12: "12", 1.5: "1.5", True: "true", datetime.date(2004, 5, 1): "2004-05-01", "a_x000D_\nb": "a\r\nb"}
    assert column(workbook(tmp_path / "a.xlsx", posts=[["text"], *([cell] for cell in cells)])) == list(cells.values())


def test_several_sheets_are_a_choice(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Men=ROWS[:2], Women=ROWS)
    with pytest.raises(InputError, match=r"'Men', 'Women'.*--sheet"):
        read(path)
    with pytest.raises(InputError, match="no sheet 'boys'"):
        read(path, sheets=("boys",))
    assert column(path, "sheet", sheets=("men", "women")) == ["Men", *["Women"] * 4]


def test_a_damaged_workbook_and_one_with_entities(tmp_path):
    raw = workbook(tmp_path / "a.xlsx", posts=ROWS).read_bytes()
    with zipfile.ZipFile(io.BytesIO(raw)) as sound, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as changed:
        for name in sound.namelist():
            declared = b'<!DOCTYPE x [<!ENTITY a "aaaa">]>' * name.endswith("sheet2.xml")
            changed.writestr(name, declared + sound.read(name))
    with pytest.raises(InputError, match=r"b\.xlsx .*EntitiesForbidden"):
        read(tmp_path / "b.xlsx")
    with pytest.raises(InputError, match=r"a\.xlsx is damaged"):
        read(write(tmp_path / "a.xlsx", raw[:-100]))
