"""Corpora that are folders of files: blogs, PAN, AMBIENT, treebanks and plain text."""

import random
from xml.etree import ElementTree

import pytest

from sociolect.corpus import InputError, pieces
from sociolect.jobs import inspect, predict

from ..reference import blog, write_csv
from .samples import ARABIC, EXPECTED, ROWS, column, read, write

BLOG = "12.female.37.indUnk.Leo.xml"
BOMB = '<!DOCTYPE a [<!ENTITY a "aaaaaaaa"><!ENTITY b "&a;&a;&a;&a;">]>'


def pan(*texts, wrapped=True):
    documents = "".join(f"\n\t<document><![CDATA[{text}]]></document>" for text in texts)
    return f'<author lang="en">{f"<documents>{documents}</documents>" if wrapped else documents}\n</author>'


def test_a_blog_is_read_although_it_is_not_well_formed(tmp_path):
    posts = ["a < b > c & d &copy=1 <b>x</b>\x01", "", "x&nbsp;y &amp;lt; &#8217;&#x41;&eacute; &nonsense; &notit;"]
    rows = read(write(tmp_path / BLOG, blog(*posts)), everything=True)
    assert [row["text"] for row in rows] == [posts[0], "", "x\xa0y < ’Aé &nonsense; &notit;"]
    described = {"author": "12", "gender": "female", "age": "37", "industry": "indUnk", "sign": "Leo"}
    assert rows[1] == described | {"date": "01,May,2004", "text": "", "file": BLOG, "folder": tmp_path.name}


def test_each_blog_has_its_own_encoding(tmp_path):
    for number, encoding in enumerate(["utf-8", "cp1252", "utf-16", "utf-8-sig"]):
        write(tmp_path / f"{number}.male.20.Arts.Leo.xml", blog(ROWS[1][2], "two").encode(encoding))
    assert column(tmp_path) == [ROWS[1][2], "two"] * 4


@pytest.mark.parametrize(
    ("truth", "labels"),
    [
        ("F:::25-34:::0.1:::0.2:::0.3:::0.4:::-0.5", {"gender": "F", "age": "25-34", "stable": "0.2", "open": "-0.5"}),
        ("M:::XX-XX:::0:::0:::0:::0:::0", {"gender": "M", "age": None}),
        ("female:::gulf", {"gender": "female", "variety": "gulf"}),
        ("MALE:::65-xx", {"gender": "MALE", "age": "65-xx"}),
        ("female", {"gender": "female"}),
        ("human:::male", {"kind": "human", "gender": "male"}),
    ],
)
def test_each_years_truth_file(tmp_path, truth, labels):
    write(tmp_path / "007.xml", pan("one", "RT @x: two &amp;amp; three\t\t"))
    write(tmp_path / "truth.txt", f"\r\n007:::{truth} \r\n".encode("utf-8-sig"))
    first, second = read(tmp_path, everything=True)
    assert first | labels | {"author": "007", "text": "one", "lang": "en", "retweet": False} == first
    assert (second["text"], second["retweet"]) == ("RT @x: two & three", True)


def test_pan_2018s_folders_and_what_is_missing_from_them(tmp_path):
    for author in ("a", "b"):
        write(tmp_path / "en" / "text" / f"{author}.xml", pan("one", "two"))
    write(tmp_path / "en" / "text" / "c.xml", pan())
    write(tmp_path / "en" / "photo" / "a.jpeg", b"\xff")
    write(tmp_path / "en" / "en.txt", "a:::male\nc:::male\nlost:::female\n")
    found = inspect.run(tmp_path, label="gender")
    assert (found["documents"], found["dropped"]) == (4, {"unlabelled": 2})
    assert found["notes"] == [
        "Authors with a truth line but no XML file: 1, such as lost.",
        "Files passed over as not data: 'a.jpeg'.",
        "c.xml holds no document.",
    ]


@pytest.mark.parametrize("seed", range(10))
def test_pan_files_of_any_form_give_elementtrees_texts(tmp_path, seed):
    rng, expected = random.Random(seed), []
    bits = ["word", " ", "\n", "\r\n", "]", "]]", "<document>", "</document>", "<![CDATA[", "é", "😀", "&"]
    forms = [
        lambda xml: xml,
        lambda xml: f'<?xml version="1.0" encoding="UTF-8"?>{xml}\n',
        lambda xml: xml.replace("\t<document>", '\t<document id="1">', 1),
        lambda xml: xml.replace("\t<document>", "<!-- <document><![CDATA[no]]></document> --><document>", 1),
        lambda xml: xml.replace("\t<document>", "<document>a &lt; b</document><document/><document>", 1),
        lambda xml: xml.replace("]]></document>", "]]]]><![CDATA[>]]></document>", 1),
    ]
    for author in range(10):
        texts = ["".join(rng.choices(bits, k=rng.randrange(8))) + " " for _ in range(rng.randrange(4))]
        path = write(tmp_path / f"{author}.xml", rng.choice(forms)(pan(*texts, wrapped=rng.random() < 0.5)))
        expected += [(str(author), (node.text or "").strip()) for node in ElementTree.parse(path).iter("document")]
    assert [(row["author"], row["text"]) for row in read(tmp_path)] == expected


@pytest.mark.parametrize("encoding", ["cp1256", "utf-16", "utf-8-sig"])
def test_pan_in_other_encodings(tmp_path, encoding):
    write(tmp_path / "a.xml", pan(ARABIC, ARABIC).encode(encoding))
    write(tmp_path / "b.xml", pan("é"))
    assert column(tmp_path) == [ARABIC, ARABIC, "é"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.xml": BOMB + "<author><document>&b;</document></author>"}, "a.xml declares XML entities"),
        ({BLOG: BOMB + blog("&b;")}, "Leo.xml declares XML entities"),
        ({"a.xml": pan("one", "two")[:-30]}, "a.xml is cut short"),
        ({"a.xml": "<Blog></Blog>"}, "a.xml is neither a PAN file.*nor named like a blog"),
        ({BLOG: blog("one", "two")[:-20]}, "post 2 has no </post>"),
        ({BLOG: blog("one")[:-7]}, "cut short"),
        ({"a.xml": pan("x")}, "no truth file, has no column 'gender'"),
        ({"a.xml": pan("x"), "truth.txt": "a:::male\na:::female"}, "line 2: author a has conflicting labels"),
        ({"a.xml": pan("x"), "truth.txt": "a:::male\nb:::male:::x"}, "line 2: 3 fields"),
        ({"a.xml": pan("x"), "truth.txt": "a,male"}, "truth.txt has no line like"),
        ({"STRel.txt": "1.1\t1.1", "topics.txt": "1\tx"}, "results.txt is missing"),
        ({"a.conllu": "1\tword\n"}, "a.conllu is cut short or damaged"),
    ],
)
def test_a_bad_folder_is_named_with_its_cause(tmp_path, files, message):
    for name, content in files.items():
        write(tmp_path / name, content)
    with pytest.raises(InputError, match=message):
        read(tmp_path, "gender")


def test_a_file_over_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "MAX_FILE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read(write(tmp_path / BLOG, b" " * (2 << 20)))


def test_ambient(tmp_path):
    results = ['1.1\thttp://a\t"Open quote\tone', "1.10\thttp://b\tR&amp;amp;B\t", "broken", "2.1\thttp://c\tNA\tthree"]
    write(tmp_path / "results.txt", "\r\n".join(["ID\turl\ttitle\tsnippet", *results]))
    write(tmp_path / "topics.txt", "ID\tdescription\n1\tJaguar\n2\tMars\n")
    write(tmp_path / "subTopics.txt", "ID\tdescription\n1.1\tcat\n1.2\tcar\n")
    write(tmp_path / "STRel.txt", "subTopicID\tresultID\n1.1\t1.10\n1.2\t1.10\n1.2\t1.1\n")
    write(tmp_path / "ReadMe.txt", "about")
    assert column(tmp_path) == ['"Open quote', "R&B", None, "NA"]
    assert column(tmp_path, "author") == ["1.1", "1.10", None, "2.1"]
    assert column(tmp_path, "subtopic") == ["1.2", "1.1+1.2", None, None]
    assert column(tmp_path, "query") == ["Jaguar", "Jaguar", None, "Mars"]


def test_treebanks(tmp_path):
    def token(number, word):
        return "\t".join([number, word, *"________"]) + "\n"

    first = "# newdoc id = d\n# text = Hi there!\n" + token("1", "Hi")
    write(tmp_path / "a.conllu", f"{first}\n{token('1-2', 'du')}{token('1', 'de')}{token('2', 'le')}")
    tweets = ["Fold SubFold SentID Order Word Segmentation POS", "1 A 1 1 هو هو PRON", "1 A 1 2 EOS EOS EOS"]
    write(tmp_path / "seg_plus_pos_x.txt", "\n".join([*tweets, "1 A 2 1 a a X", "1 A 2 2 b b X"]).replace(" ", "\t"))
    assert [(r["text"], r["author"]) for r in read(tmp_path)] == [
        ("Hi there!", "d"),
        ("de le", "d"),
        ("هو", None),
        ("a b", None),
    ]


def test_text_files_take_their_label_and_author_from_their_folders(tmp_path):
    write(tmp_path / "f" / "ann" / "1.txt", "Name, text and all.\n\nA second paragraph.")
    write(tmp_path / "f" / "ann" / "2.TXT", ROWS[1][2].encode("cp1252"))
    write(tmp_path / "m" / "bob" / "1.txt", "NA".encode("utf-16"))
    write(tmp_path / "README.txt", "about")
    found = [
        (row["text"][:4], row["author"], row["parent_folder"])
        for row in read(tmp_path, "parent_folder", author="folder")
    ]
    assert found == [("Name", "ann", "f"), ("Très", "ann", "f"), ("NA", "bob", "m")]
    assert column(tmp_path, "folder") == ["ann", "ann", "bob"]


def test_no_text_file_is_lost_to_its_name_its_first_line_or_a_control_character(tmp_path):
    texts = {"1.txt": "Name, title, and rank\na, b, c", "license_to_kill.txt": "one", "z.txt": "a \x03 b"}
    for name, text in texts.items():
        write(tmp_path / name, text)
    assert column(tmp_path) == list(texts.values())


def test_a_truth_file_serves_only_its_own_folder(tmp_path):
    for name, content in {"a/1.xml": pan("x"), "a/truth.txt": "1:::male", "b/1.xml": pan("y")}.items():
        write(tmp_path / name, content)
    assert column(tmp_path, "gender") == ["male", None]


def test_predictions_for_text_files_name_them(study, corpus, tmp_path):
    for name in ("b/1.txt", "a/2.txt"):
        write(tmp_path / name, corpus["text"][0].as_py())
    found = predict.run(study[1], tmp_path).assignments.select(["row", "folder", "file"]).to_pydict()
    assert found == {"row": [1, 2], "folder": ["a", "b"], "file": ["2.txt", "1.txt"]}


def test_a_lone_txt_file_is_a_table_only_if_it_looks_like_one(tmp_path):
    for rows in (ROWS, ROWS[1:]):
        assert read(write_csv(tmp_path / "a.txt", rows, encoding="utf-16", delimiter="\t"), "group") == EXPECTED
    prose = "\tOne, two.\n\tThree, four.\n"
    assert column(write(tmp_path / "a.txt", prose)) == [prose]
