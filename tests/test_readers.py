import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sociolect.corpus import InputError, blogs, schema
from sociolect.corpus.schema import Columns
from sociolect.corpus.sources import find_pieces

from .reference import blog, write_csv

ROWS = [
    ["author", "group", "text"],
    ["007", "a", 'Très "déjà vu", n’est-ce pas;\nà côté de l’église où il était'],
    ["1.10", "b", "NA"],
    ["1.1", "b", "007"],
]
EXPECTED = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
NAME = "12.female.37.indUnk.Leo.xml"


def read(source, encoding=None, **columns):
    wanted = Columns(**(columns or {"others": ("group",)}))
    return [row for piece in find_pieces(source, encoding) for row in piece.read(wanted).to_pylist()]


def test_a_blog_is_read_although_it_is_not_well_formed(tmp_path):
    posts = [
        "a < b > c & d &copy=1 <b>x</b>\x01",
        "",
        "x&nbsp;y &amp;lt; &#8217;&#x41;&eacute; &nonsense; &notit;",
    ]
    (tmp_path / NAME).write_bytes(blog(*posts).encode())
    rows = read(tmp_path, everything=True)
    assert [row["text"] for row in rows] == [posts[0], "", "x\xa0y &lt; ’Aé &nonsense; &notit;"]
    described = {"author": "12", "gender": "female", "age": "37", "industry": "indUnk", "sign": "Leo"}
    assert rows[1] == described | {"date": "01,May,2004", "text": "", "file": NAME, "folder": tmp_path.name}


def test_a_zip_equals_its_folder_whatever_each_files_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "PARTITION_BYTES", 300)
    (tmp_path / "blogs").mkdir()
    with zipfile.ZipFile(tmp_path / "blogs.zip", "w") as archive:
        archive.writestr(f"__MACOSX/blogs/._{NAME}", b"\x00\x05")
        archive.writestr("blogs/README.txt", "not a blog")
        for number, encoding in enumerate(["utf-8", "cp1252", "utf-16", "utf-8-sig"]):
            path = tmp_path / "blogs" / f"{number}.male.20.Arts.Leo.xml"
            path.write_bytes(blog(ROWS[1][2], "two").encode(encoding))
            archive.write(path, f"blogs/{path.name}")
    rows = read(tmp_path / "blogs.zip", everything=True)
    assert rows == read(tmp_path / "blogs", everything=True)
    assert [row["text"] for row in rows] == [ROWS[1][2], "two"] * 4


@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"delimiter": ";"},
        {"delimiter": "\t"},
        {"delimiter": "|"},
        {"quoting": 1},
        {"lineterminator": "\r", "quoting": 1},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"encoding": "cp1252"},
    ],
)
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["My export", "", ""], [], ["Made in May, 2020"], *ROWS],
        [[" Author", "GROUP ", "Text"], ROWS[1], [], ["", "", ""], ["  "], ROWS[2], ROWS[3], []],
        [*ROWS[:2], ROWS[0], *ROWS[2:]],
    ],
    ids=["clean", "title", "loose", "joined"],
)
def test_a_csv_saved_another_way_reads_the_same(tmp_path, rows, saved):
    assert read(write_csv(tmp_path / "posts.CSV", rows, **saved)) == EXPECTED


def test_a_tsv_that_never_quotes_keeps_every_row(tmp_path):
    (tmp_path / "a.tsv").write_text('group\ttext\na\t"so it begins\nb\tand "ends" here\n')
    assert [row["text"] for row in read(tmp_path / "a.tsv")] == ['"so it begins', 'and "ends" here']


def test_the_encoding_can_be_named(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["group", "text"], ["a", "żółć"]], encoding="iso8859-2")
    assert read(path, "iso8859-2")[0]["text"] == "żółć"


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame])
def test_tables_and_parquet_give_text_for_numbers_and_categories(make, tmp_path):
    table = make({"user_id": [7, None, 8], "group": [1.0, float("nan"), 2.5], "body": ["a", None, "c"], "x": [[1]] * 3})
    expected = [("a", "7", "1"), (None, None, None), ("c", "8", "2.5")]
    pq.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=2)
    for source in (table, tmp_path / "a.parquet"):
        assert [(row["text"], row["author"], row["group"]) for row in read(source)] == expected


def test_folder_and_file_are_columns_and_a_file_is_read_once(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        write_csv(tmp_path / name / "posts.csv", [["text"], ["hello"]])
    rows = read([tmp_path, tmp_path / "a" / "posts.csv"], others=("folder", "file"))
    assert [(row["folder"], row["file"]) for row in rows] == [("a", "posts.csv"), ("b", "posts.csv")]


def test_named_columns_win_and_the_displaced_ones_are_kept():
    table = pa.table({"text": ["t"], "story": ["s"], "author": ["a"], "pen": ["p"]})
    assert read(table, text="Story", author="pen", everything=True) == [
        {"text": "s", "author": "p", "text_1": "t", "author_3": "a", "file": "", "folder": ""}
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", b"group,story\na,b\n", "no text column.*'group', 'story'.*--text"),
        ("a.csv", b"group,kind,story\na,link,x\nb,post,y\nb,z,z\n", "no text column.*'story'"),
        ("a.csv", b"author,text\na,b\n", "no column 'group'.*'author', 'text'"),
        ("a.csv", b"group,body,tweet\na,b,c\n", "'body', 'tweet'.*--text"),
        ("a.csv", b"group,text\na,b\na,b,c\n", "row 2 .* 3 cells, not 2"),
        ("a.csv", b'group,text\na,"open\nb,"closed"\n', "line 2: a cell starts with"),
        ("a.csv", b'group,text\na,"cut sho', "cut short"),
        ("a.csv", bytes(range(256)) * 9, "does not hold text"),
        ("a.parquet", b"PAR1 nonsense", "a.parquet is damaged"),
        ("a.zip", b"PK\x03\x04 cut", "a.zip is not a whole zip"),
        ("a.docx", b"", "not a kind of file"),
        ("notes.xml", b"<Blog></Blog>", "not named like a blog"),
        (NAME, blog("one", "two")[:-20].encode(), "post 2 has no </post>"),
        (NAME, blog("one")[:-7].encode(), "cut short"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, others=("group" if name != NAME else "gender",))


def test_a_folder_of_two_formats_is_ambiguous(tmp_path):
    write_csv(tmp_path / "a.csv", ROWS)
    pq.write_table(pa.Table.from_pylist(EXPECTED), tmp_path / "a.parquet")
    with pytest.raises(InputError, match=r"CSV files such as a\.csv and Parquet"):
        read(tmp_path)


def test_bytes_that_are_not_utf8_in_a_table_are_refused():
    with pytest.raises(InputError, match="cannot be read as text"):
        read(pa.table({"text": pa.array([b"\xff"]).view(pa.string()), "group": ["a"]}))


def test_limits(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="limit of 32 MB"):
        read(pa.table({"text": ["x" * (33 << 20)], "group": ["a"]}))
    monkeypatch.setattr(blogs, "MAX_FILE_BYTES", 1 << 20)
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(NAME, b" " * (2 << 20))
    with pytest.raises(InputError, match="200 times its size"):
        find_pieces(tmp_path / "a.zip")
    (tmp_path / NAME).write_bytes(b" " * (2 << 20))
    with pytest.raises(InputError, match="limit of 1 MB"):
        find_pieces(tmp_path / NAME)


def test_linked_folders_are_read_once(tmp_path):
    for name in ("corpus", "elsewhere"):
        (tmp_path / name).mkdir()
    write_csv(tmp_path / "elsewhere" / "a.csv", ROWS)
    (tmp_path / "corpus" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus" / "loop").symlink_to(tmp_path / "corpus")
    assert read(tmp_path / "corpus") == EXPECTED
