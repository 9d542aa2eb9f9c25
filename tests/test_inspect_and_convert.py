import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sociolect.cluster import partitions
from sociolect.corpus import InputError
from sociolect.jobs import convert, inspect

from .reference import blog, write_csv

LONG = "This sentence is long enough that two people would not both write it by chance."


def look(rows, **settings):
    table = pa.table(dict(zip(("author", "group", "text"), zip(*rows, strict=True), strict=True)))
    return inspect.run(table, **{"label": "group"} | settings)


def documents(found):
    return {name: sizes["documents"] for name, sizes in found["classes"].items()}


def test_every_row_is_used_or_counted_under_one_reason():
    rows = [
        ("a", "M", "one"),
        ("a", " m", "two"),
        ("a", "Ｍ. ", "three"),
        ("b", "F", " \n"),
        ("b", "F", None),
        ("c", "", "no label"),
        ("d", "F", "torn"),
        ("d", "M", "between"),
        ("e", "other", "filtered"),
        ("f", "F", LONG),
        ("g", "F", f"  {LONG}\n"),
        (None, "F", "nobody"),
    ]
    found = look(rows, where={"Group": ["m", "f", ""]}, max_per_author=2)
    reasons = {
        "filtered": 1,
        "empty": 2,
        "unlabelled": 1,
        "conflicting_labels": 2,
        "over_limit": 1,
        "duplicate": 1,
    }
    assert (found["documents"], found["authors"], found["dropped"]) == (12, 8, reasons)
    assert found["classes"] == {"F": {"documents": 2, "authors": 2}, "M": {"documents": 2, "authors": 1}}
    assert found["documents_without_author"] == 1
    assert found["conflicting_authors"] == {"count": 1, "first": ["d"]}


def test_a_shared_text_stays_with_the_smallest_id_unless_labels_conflict():
    rows = [("b", "x", LONG), ("a", "x", LONG), ("a", "x", LONG), ("c", "y", "lol"), ("b", "x", "lol")]
    found = look(rows)
    assert (found["dropped"], documents(found)) == ({"duplicate": 1}, {"x": 3, "y": 1})
    assert found["repeats"] == {"within_authors": 1, "across_authors": 2}
    assert found["long_repeats"] == {"within_authors": 1, "across_authors": 1}
    assert found["classes_read"] == {"x": {"documents": 4, "authors": 2}, "y": {"documents": 1, "authors": 1}}
    assert look([*rows, ("d", "y", LONG)])["dropped"] == {"duplicate": 4}
    assert look(rows, keep_duplicates=True)["dropped"] == {}


def test_bins():
    ages = ["17", "17.9", "18", " 27", "28", "40", "NA"]
    found = look([(age, age, "text") for age in ages], bins=[18, 28])
    assert documents(found) == {"under 18": 2, "18 to under 28": 2, "28 and over": 2}
    assert found["dropped"] == {"unlabelled": 1}
    with pytest.raises(InputError, match="'teen'"):
        look([("a", "teen", "text")], bins=[18])


def test_a_filter_that_matches_nothing_names_the_values():
    with pytest.raises(InputError, match=r"no row has group = 'mael'\. Its values are 'male'"):
        look([("a", "male", "text")], where={"group": "mael"})


def test_a_corpus_with_no_rows(tmp_path):
    found = inspect.run(write_csv(tmp_path / "a.csv", [["author", "text"]]))
    assert (found["documents"], found["authors"], found["words"]) == (0, 0, 0)


def test_blogs_read_in_processes_as_in_threads(tmp_path, monkeypatch):
    for number in range(5):
        (tmp_path / f"{number}.male.20.Arts.Leo.xml").write_text(blog("één twee", ""), "utf-8")
    in_threads = inspect.run(tmp_path)
    monkeypatch.setattr(partitions, "_PROCESS_BYTES", 0)
    assert inspect.run(tmp_path) == in_threads
    assert (in_threads["words"], in_threads["encodings"]) == (10, {"utf-8": 5})


@pytest.mark.usefixtures("small_partitions")
def test_convert_groups_authors_and_keeps_every_cell_and_their_order(corpus, tmp_path):
    shuffled = corpus.take(np.random.default_rng(0).permutation(len(corpus)))
    shuffled = shuffled.append_column("place", pa.array(range(len(corpus))))
    written = convert.run(shuffled, tmp_path / "c.parquet")
    parts = [pq.read_table(path) for path in sorted((tmp_path / "c.parquet").iterdir())]
    assert (written["documents"], written["authors"], written["parts"]) == (len(corpus), 240, len(parts))
    assert len(parts) > 10

    whole = pa.concat_tables(parts)
    authors, places = np.array(whole["author"]), whole["place"].to_numpy()
    same = authors[1:] == authors[:-1]
    assert (~same).sum() == 239
    assert (np.diff(places)[same] > 0).all()
    assert sum(len(set(part["author"].to_pylist())) for part in parts) == 240
    assert whole.sort_by("place").select(shuffled.column_names).to_pylist() == shuffled.to_pylist()
    assert pl.read_parquet(tmp_path / "c.parquet").height == len(corpus)


def test_convert_gives_inputs_with_different_columns_one_schema(tmp_path):
    inputs = [pa.table({"text": ["a"], "author": ["1"]}), pa.table({"text": ["b"], "age": [30]})]
    convert.run(inputs, tmp_path / "c")
    rows = pl.read_parquet(tmp_path / "c").select("text", "author", "age").rows()
    assert rows == [("a", "1", None), ("b", None, 30)]


@pytest.mark.usefixtures("small_partitions")
def test_convert_keeps_the_order_of_grouped_rows_and_of_those_with_no_author(corpus, tmp_path):
    numbered = corpus.append_column("id", pa.array(range(len(corpus))))
    for author, n_authors in ((None, 240), ("none", len(corpus))):
        assert convert.run(numbered, tmp_path / "c", author=author, overwrite=True)["authors"] == n_authors
        assert pq.read_table(tmp_path / "c")["id"] == numbered["id"]
    assert inspect.run(tmp_path / "c")["documents_without_author"] == len(corpus)


def test_an_id_that_may_only_number_rows_is_flagged_and_keeps_its_name(tmp_path):
    table = pa.table({"id": range(100), "text": ["a"] * 100})
    assert inspect.run([table, table[:1]])["rows_are_authors"]
    assert not inspect.run([table, table])["rows_are_authors"]
    convert.run(table, tmp_path / "c")
    assert inspect.run(tmp_path / "c")["author_columns"] == ["id"]


def test_m_and_male_are_one_class():
    assert documents(look([("a", "male", "x"), ("b", "M", "y"), ("c", "Female", "z"), ("d", "M", "w")])) == {
        "Female": 1,
        "M": 3,
    }


def test_convert_keeps_an_unreadable_row_raw_and_counted(tmp_path):
    source = write_csv(tmp_path / "a.csv", [["author", "text"], ["a", "one"], ["b", "too", "many"]])
    assert convert.run(source, tmp_path / "c")["unreadable"] == 1
    before, after = inspect.run(source), inspect.run(tmp_path / "c")
    assert after["unreadable_rows"] == before["unreadable_rows"] == ["row 2, in a.csv: 3 cells, not 2: 'b,too,many'"]


def test_convert_replaces_only_its_own_work_and_only_when_told(corpus, tmp_path):
    out = tmp_path / "c.parquet"
    convert.run(corpus, out)
    with pytest.raises(InputError, match="--overwrite"):
        convert.run(corpus, out)
    with pytest.raises(InputError, match="no text column"):
        convert.run([corpus, pa.table({"x": [1]})], out, overwrite=True)
    assert convert.run(out, out, overwrite=True)["documents"] == len(corpus)
    pq.write_table(corpus, out / "mine.parquet")
    with pytest.raises(InputError, match="something other"):
        convert.run(corpus, out, overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["c.parquet"]


def test_a_later_format_and_a_flipped_bit_are_refused(corpus, tmp_path):
    pq.write_table(corpus.replace_schema_metadata({"sociolect.corpus.format": "2"}), tmp_path / "later.parquet")
    with pytest.raises(InputError, match="format 2"):
        inspect.run(tmp_path / "later.parquet")
    convert.run(corpus, tmp_path / "c")
    part = next((tmp_path / "c").iterdir())
    damaged = bytearray(part.read_bytes())
    damaged[len(damaged) // 2] ^= 1
    part.write_bytes(damaged)
    with pytest.raises(InputError, match="damaged"):
        inspect.run(tmp_path / "c")


def test_python_values_of_many_kinds():
    ages = np.array([15, 25, 35])
    frame = pd.DataFrame({"text": list("abc"), "age": ages, "band": pd.cut(ages, 2), "half": ages.astype("f2")})
    frame["month"] = pd.period_range("2004-01", periods=3, freq="M")
    found = inspect.run(frame, label="age", bins=np.array([20]), where={"half": ages[1:]})
    assert (documents(found), found["columns"]["band"]["distinct"]) == ({"20 and over": 2}, None)
