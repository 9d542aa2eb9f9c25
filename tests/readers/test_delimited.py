import csv
import random

import pytest

from sociolect.corpus import InputError, lines, pieces
from sociolect.corpus.columns import UNREADABLE, Request
from sociolect.corpus.sources import open_corpus
from sociolect.jobs import inspect, lexicon

from ..reference import write_csv
from .samples import ARABIC, EXPECTED, ROWS, column, read, write

SAVED = [
    {},
    {"delimiter": ";"},
    {"delimiter": "\t"},
    {"delimiter": "|"},
    {"quoting": csv.QUOTE_ALL},
    {"lineterminator": "\r", "quoting": csv.QUOTE_ALL},
    {"encoding": "utf-8-sig"},
    {"encoding": "utf-16"},
    {"encoding": "utf-16-le"},
    {"encoding": "cp1252"},
]
LAID_OUT = {
    "clean": ROWS,
    "title": [["My export", "", ""], [], ["Made in May, 2020"], ["Author:", "me", ""], *ROWS],
    "title that is a column's name": [["Text"], [], *ROWS],
    "loose": [[" Author", "GROUP ", "Text"], ROWS[1], [], ["", "", ""], ["  "], *ROWS[2:], []],
    "joined": [*ROWS[:2], ROWS[0], *ROWS[2:]],
    "trailing separators": [ROWS[0], *([*row, ""] for row in ROWS[1:])],
    "last cells left out": [[*ROWS[0], "notes"], [*ROWS[1], "seen"], *ROWS[2:]],
    "no header": ROWS[1:],
    "pandas' header": [["0", "1", "2"], *ROWS[1:]],
    "R's row names": [ROWS[0], *([str(n), *row] for n, row in enumerate(ROWS[1:], 1))],
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAID_OUT)
def test_a_csv_saved_another_way_reads_the_same(tmp_path, layout, saved):
    saved = saved | ({"quoting": csv.QUOTE_ALL} if layout.startswith("R") else {})
    assert read(write_csv(tmp_path / "posts.CSV", LAID_OUT[layout], **saved), "group") == EXPECTED


@pytest.mark.parametrize("size", [1 << 20, 100])
@pytest.mark.parametrize("encoding", ["cp1256", "utf-16", "utf-8-sig"])
def test_arabic_in_one_piece_and_in_many(tmp_path, monkeypatch, encoding, size):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", size)
    assert column(write_csv(tmp_path / "a.csv", [["text"], *[[ARABIC]] * 9], encoding=encoding)) == [ARABIC] * 9


def test_the_first_byte_that_is_not_ascii_may_come_late(tmp_path):
    path = write_csv(tmp_path / "a.csv", [ROWS[0], *[["x", "a", "plain " * 200]] * 1000, ROWS[1]], encoding="cp1252")
    assert column(path)[-1] == ROWS[1][2]


def test_a_late_stray_byte_is_replaced_and_noted(tmp_path):
    found = inspect.run(write(tmp_path / "a.csv", b"text\n" + "déjà vu\n".encode() * 40_000 + b"caf\xe9\n"))
    assert (found["documents"], found["notes"]) == (
        40_001,
        ["a.csv has bytes that are not UTF-8, which became U+FFFD."],
    )


def test_the_encoding_can_be_named(tmp_path):
    path = write_csv(tmp_path / "a.csv", [["group", "text"], ["a", "żółć"]], encoding="iso8859-2")
    assert column(path, encoding="iso8859-2") == ["żółć"]


@pytest.mark.parametrize("seed", range(30))
def test_any_cut_gives_the_rows_of_pythons_reader(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(pieces, "PARTITION_BYTES", rng.randrange(30, 400))
    bits = ['"', '""', ",", ";", "\t", "\n", "\r\n", "\r", " ", "é", "word", "\n1,a,fake\n", "\\"]
    rows = [[str(n), "a", "".join(rng.choices(bits, k=rng.randrange(12)))] for n in range(60)]
    path = write_csv(tmp_path / "a.csv", [ROWS[0], *rows], delimiter=rng.choice(",;\t"), quoting=rng.randrange(2))
    with open_corpus(path, Request()) as parts:
        assert len(parts) > 2
    assert [[row["author"], row["group"], row["text"]] for row in read(path, "group")] == rows


@pytest.mark.parametrize(
    "texts", [['"so it begins', 'and "ends" here'], ['"opens here', "goes on", 'closes here"'], ['"Hi" she said', "x"]]
)
def test_a_tsv_that_never_quotes_keeps_every_row(tmp_path, texts):
    assert column(write(tmp_path / "a.tsv", "group\ttext\n" + "".join(f"a\t{text}\n" for text in texts))) == texts


def test_an_unquoted_tsv_with_loose_ends_swallows_no_row(tmp_path):
    content = 'author\tgroup\ttext\tnote\na\tM\t"hello\nb\tF\ttwo\nc\tM\t6 foot 2"\nd\tF\tlast\t\t\n'
    assert column(write(tmp_path / "a.tsv", content)) == ['"hello', "two", '6 foot 2"', "last"]


def test_a_quoted_tsv_may_indent_its_paragraphs_and_pad_its_cells(tmp_path):
    assert column(write(tmp_path / "a.tsv", 'group\ttext\na\t"one\n\ttwo" \n')) == ["one\n\ttwo "]


def test_a_surveys_questions_are_a_header(tmp_path):
    rows = [["Your gender", "Please write a few lines about yourself"], *[["mf"[n % 2], "a b c"] for n in range(20)]]
    with pytest.raises(InputError, match="Its columns are 'Your gender'"):
        read(write_csv(tmp_path / "a.csv", rows), "gender")


def test_a_sorted_file_with_no_header_does_not_take_ages_for_authors(tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [["mf"[n // 2500], 20 + n % 9, f"the post with number {n}"] for n in range(5000)]
    )
    with pytest.raises(InputError, match="'gender' could be any of"):
        read(path, "gender")
    assert read(path, "1")[0] == {"text": "the post with number 0", "1": "m"}


def test_a_second_corpus_keeps_its_own_layout(tmp_path):
    assert read(write_csv(tmp_path / "a.csv", ROWS), "group", preferred=("2", "folder")) == EXPECTED
    path = write_csv(tmp_path / "b.csv", ROWS[1:])
    assert read(path, "group", preferred=("2", "3")) == read(path, "group", preferred=("3", "1")) == EXPECTED


def test_a_space_after_each_separator(tmp_path):
    path = write(tmp_path / "a.csv", 'author, group, text\n7, a, "one, two"\n8, b, "say ""hi"", ""ho"""\n')
    assert column(path) == ["one, two", 'say "hi", "ho"']


def test_one_column_may_hold_bare_commas(tmp_path):
    assert column(write(tmp_path / "a.csv", 'text\nyes, and\nno\n"a\nb"\n')) == ["yes, and", "no", "a\nb"]


@pytest.mark.parametrize("size", [1 << 20, 20])
def test_a_broken_row_keeps_its_place_and_costs_no_other(tmp_path, monkeypatch, size):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", size)
    lines = ["group,text", "a,one", ",", "a,too,many", 'a,"open', 'b,"two"', " ", "short", "b,three,", 'b,"cut sho']
    path = write(tmp_path / "a.csv", "\n".join(lines))
    assert column(path) == ["one", None, None, "two", None, "three", None]
    assert [cell.split("\n")[1] for cell in column(path, UNREADABLE) if cell] == [lines[at] for at in (3, 4, 7, 9)]
    found = inspect.run(path, label="group")
    assert (found["documents"], found["authors"], found["dropped"]) == (7, 3, {"unreadable": 4})
    assert found["unreadable_rows"][0] == "row 2, in a.csv: 3 cells, not 2: 'a,too,many'"


def test_a_study_counts_a_few_broken_rows_and_refuses_many(corpus, quick, tmp_path):
    rows = [corpus.column_names, *(row.values() for row in corpus.to_pylist())]
    broken = [["secret"] * 9]
    summary = lexicon.run(write_csv(tmp_path / "a.csv", rows + broken), **quick).summary
    assert summary["input"]["dropped"] == {"unreadable": 1}
    assert "secret" not in str(summary)
    with pytest.raises(InputError, match=f"300 of .* rows cannot be read, such as row {len(rows):,}, in a.csv"):
        lexicon.run(write_csv(tmp_path / "a.csv", rows + broken * 300), **quick)


def test_columns_with_no_header_go_by_number(tmp_path):
    rows = [[f"u{n // 2}", "mf"[n // 2 % 2], str(20 + n % 3), f"the post with number {n}"] for n in range(40)]
    path = write_csv(tmp_path / "a.csv", rows)
    with pytest.raises(InputError, match=r"no header, and 'gender' could be any of columns 1 \('u0'\), 2 .*--label"):
        read(path, "gender")
    assert read(path, "2")[3] == {"text": rows[3][3], "author": "u1", "2": "f"}
    assert read(path, "2", text="3", author="none")[3] == {"text": "20", "2": "f"}
    assert inspect.run(path, label="2")["notes"] == [
        "a.csv has no header: column 1 is read as 'id', column 4 is read as 'text'."
    ]


def test_a_sorted_file_with_no_header_does_not_take_its_authors_for_classes(tmp_path):
    rows = [[f"u{n // 100}", "mf"[n // 2500], f"the post with number {n}"] for n in range(5000)]
    found = inspect.run(write_csv(tmp_path / "a.csv", rows), label="gender")
    assert (found["authors"], list(found["classes"])) == (50, ["f", "m"])


def test_dates_cost_no_row(tmp_path):
    dates = ["14,May,2004", "julio 2004", ",,", "٢٠٠٤", "", "2004-13-45"]
    assert column(write_csv(tmp_path / "a.csv", [["date", "text"], *([date, "x"] for date in dates)]), "date") == dates


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (b"group,story\na,b\n", "no text column.*'group', 'story'.*--text"),
        (b"group,kind,story\na,link,x\nb,post,y\nb,z,z\n", "no text column.*'story'"),
        (b"author,text\na,b\n", "no column 'group'.*'author', 'text'"),
        (b"group,body,tweet\na,b,c\n", "'body', 'tweet'.*--text"),
        (b"a,one two three four five,six seven eight nine ten\n", "the text could be any of.*--text"),
        (bytes(range(256)) * 9, "does not hold text"),
        (b"text" + b",x" * 3000, "over 2,000 columns"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read(write(tmp_path / "a.csv", content), "group")


def test_a_row_over_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", 100)
    monkeypatch.setattr(lines, "MAX_ROW_BYTES", 1000)
    path = write_csv(tmp_path / "a.csv", [["text"], ["line\n" * 500]])
    with pytest.raises(InputError, match=r"a\.csv has a document over the limit"), open_corpus(path, Request()):
        pass
