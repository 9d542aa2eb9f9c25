import csv
import errno
import json
import re
import shutil
from html.parser import HTMLParser
from pathlib import Path

import pyarrow as pa
import pytest

from sociolect.corpus import InputError
from sociolect.jobs import convert, inspect, lexicon, predict, runs

FORMAT_1 = Path(__file__).parent / "fixtures" / "format-1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_finished_run_is_replaced_only_when_asked_and_other_files_never(corpus, quick, study, tmp_path):
    folder = shutil.copytree(study[1], tmp_path / "run")
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        lexicon.run(corpus, output=folder, **quick)
    lexicon.run(corpus, output=folder, overwrite=True, ratio=2, **quick)
    assert json.loads((folder / "summary.json").read_text())["options"]["ratio"] == 2
    assert (folder / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("name", ["words.csv", "summary.json"])
def test_a_users_file_with_one_of_our_names_is_left_alone(corpus, quick, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        lexicon.run(corpus, output=tmp_path, overwrite=True, **quick)
    assert contents(tmp_path) == {name: b"{}"}


def test_a_failure_while_writing_leaves_the_earlier_run_whole(corpus, quick, study, tmp_path, monkeypatch):
    def full_disk(*_, **__):
        raise OSError(errno.ENOSPC, "Error writing bytes")

    folder = shutil.copytree(study[1], tmp_path / "run")
    monkeypatch.setattr(runs.pq, "ParquetWriter", full_disk)
    with pytest.raises(OSError, match=f"No space left on device in {folder}"):
        lexicon.run(corpus, output=folder, overwrite=True, ratio=2, **quick)
    assert contents(folder) == contents(study[1])


@pytest.mark.parametrize("settings", [{"sweep": True}, {"lists": ["=1+1"]}])
def test_labels_stay_text_in_the_report_and_the_spreadsheet(corpus, quick, tmp_path, settings):
    names = {"sailor": '"><script src=x>', "gardener": "=1+1"}
    corpus = corpus.set_column(1, "<i>", pa.array([names[group] for group in corpus["group"].to_pylist()]))
    result = lexicon.run(corpus, output=tmp_path, note="<script>", **quick | settings | {"label": "<i>"})
    with (tmp_path / "words.csv").open() as file:
        assert "'=1+1" in {row["class"] for row in csv.DictReader(file)}

    page, tags, attributes, texts = HTMLParser(), set(), set(), []
    page.handle_starttag = lambda tag, pairs: (tags.add(tag), attributes.update(dict(pairs)))
    page.handle_data = texts.append
    page.feed(html := (tmp_path / "report.html").read_text())
    assert "svg" in tags
    assert not {"script", "link", "img"} & tags
    assert not {"src", "href"} & attributes
    assert {
        names["sailor"],
        "<i>",
        result.words["word"][0].as_py(),
        f"{result.summary['scores'][0]['value']:.1%}",
    } <= set(texts)
    assert not re.search(r'="-?(nan|inf)', html)
    assert corpus["text"][0].as_py() not in html


def test_tables_that_would_be_neither_written_nor_returned_are_refused(corpus, quick):
    with pytest.raises(InputError, match="needs an output"):
        lexicon.run(corpus, gather=False, **quick)


def test_a_model_and_a_corpus_stored_in_format_1_still_open():
    found = inspect.run(FORMAT_1 / "corpus.parquet", label="group")
    assert (found["documents"], list(found["classes"])) == (2, ["gardener", "sailor"])
    result = predict.run(FORMAT_1, FORMAT_1 / "corpus.parquet")
    assert result.assignments["predicted"].to_pylist() == ["gardener", "sailor"]


@pytest.mark.parametrize(("change", "message"), [({"format": 2}, "later sociolect"), ({"units": {}}, "damaged")])
def test_a_model_that_cannot_be_read_says_so(tmp_path, change, message):
    (tmp_path / "model.json").write_text(json.dumps(json.loads((FORMAT_1 / "model.json").read_text()) | change))
    with pytest.raises(InputError, match=message):
        predict.load_model(tmp_path)


def test_the_report_shows_how_often_each_cluster_is_right(study):
    result, folder = study
    rows = [row for row in result.authors.to_pylist() if row["scored"]]
    for cluster in {row["cluster"] for row in rows}:
        right = [row["predicted"] == row["label"] for row in rows if row["cluster"] == cluster]
        cells = [len(right), ".*", ".*", ".*", f"{sum(right) / len(right):.1%}"]
        pattern = f"<tr><td>{cluster}&nbsp;.*" + r"\s*".join(f"<td>{cell}</td>" for cell in cells)
        assert re.search(pattern, (folder / "report.html").read_text())


def test_output_inside_an_input_folder_is_refused(corpus, quick, tmp_path):
    convert.run(corpus, tmp_path / "data")
    with pytest.raises(InputError, match="inside the input folder"):
        convert.run(tmp_path, tmp_path / "again")
    for output in (tmp_path, tmp_path / "run"):
        with pytest.raises(InputError, match="inside the input folder"):
            lexicon.run(tmp_path, output=output, **quick)
