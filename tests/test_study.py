import json
import re
import shutil
from pathlib import Path

import pytest

from sociolect.corpus import InputError
from sociolect.corpus.formats import parquet
from sociolect.jobs import study
from sociolect.jobs.folders import RunFolder
from sociolect.jobs.study_file import OPTIONS, read_study

from .clusters import JOBS

HEAD = 'inputs = "posts.parquet"\nlabel = "group"\n'
LEXICON = '[[run]]\njob = "lexicon"\nmin-count = 40\nclusters = 2\n'


def toml(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def reads(monkeypatch):
    found, read = [], parquet._read
    monkeypatch.setattr(parquet, "_read", lambda *given: found.extend(given[2]) or read(*given))
    return found


def test_one_reading_gives_each_job_its_own_results(inputs, alone, reads, tmp_path):
    expected = {name: alone(name) for name in OPTIONS}
    other = {"colors": {"inputs": "profiles.csv"}, "titles": {"inputs": "results.csv", "label": "topic"}}
    tables = [{"job": name} | JOBS[name] | other.get(name, {}) for name in OPTIONS]
    text = "".join("[[run]]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in own.items()) for own in tables)
    reads.clear()
    result = study.run(toml(tmp_path, HEAD + text), tmp_path / "out", data=inputs)
    assert sorted(reads) == list(range(max(reads) + 1))
    for name, summary in result.runs.items():
        assert summary | {"stages": None} == {key: expected[name][key] for key in summary}
    page = (tmp_path / "out" / "index.html").read_text()
    links = re.findall(r'href="(.*?)"', page)
    assert (len(links), all((tmp_path / "out" / link).exists() for link in links)) == (7, True)
    assert f"{expected['ngrams']['scores'][0]['value']:.1%}" in page
    assert list(tmp_path.rglob(".*")) == []


def test_a_grid_has_a_run_for_each_cell(inputs, tmp_path):
    text = HEAD + LEXICON + 'vary = { ratio = [1.2, 2], where = [{}, { group = ["sailor", "gardener"] }] }'
    found = study.run(toml(tmp_path, text), tmp_path / "out", data=inputs).runs
    assert [(own["options"]["ratio"], bool(own["options"]["where"])) for own in found.values()] == [
        (1.2, False),
        (1.2, True),
        (2, False),
        (2, True),
    ]
    assert len({own["fingerprints"]["inputs"] for own in found.values()}) == 1


def test_a_refused_run_stops_no_other_and_an_earlier_study_stays_until_all_are_done(inputs, reads, tmp_path):
    folder, first = tmp_path / "out", HEAD + LEXICON + 'name = "first"\n'
    study.run(toml(tmp_path, first), folder, data=inputs)
    (folder / "first" / "mine.txt").write_text("mine")
    before, text = files(folder), HEAD + LEXICON + "vary = { min-authors = [9999, 5] }"
    with pytest.raises(InputError, match=r"1 of 2 runs failed.*\n.*9999: No word qualifies"):
        study.run(toml(tmp_path, text), folder, data=inputs, overwrite=True)
    assert {name: own for name, own in files(folder).items() if not name.startswith(".")} == before
    reads.clear()
    study.run(toml(tmp_path, text.replace("9999, ", "")), folder, data=inputs, overwrite=True)
    assert (reads, [name for name in files(folder) if name.startswith("first")]) == ([], ["first/mine.txt"])


def test_a_wrong_column_fails_its_own_run_and_only_loses_no_other(inputs, reads, tmp_path):
    text = HEAD + LEXICON + 'name = "a"\n' + LEXICON + 'name = "b"\nlabel = "grop"'

    def again(text, **settings):
        return list(study.run(toml(tmp_path, text), tmp_path / "out", data=inputs, overwrite=True, **settings).runs)

    with pytest.raises(InputError, match=r"1 of 2 runs failed.*\nb: .* no column 'grop'"):
        again(text)
    text = text.replace("grop", "group")
    assert again(text, only="b") == ["b"]
    reads.clear()
    assert (again(text, only="a"), reads, list(tmp_path.rglob(".*"))) == (["b", "a"], [], [])
    assert (tmp_path / "out" / "b" / "words.csv").exists()


def test_long_values_are_numbered(tmp_path):
    text = HEAD + LEXICON + f'vary = {{ inputs = ["en/{"x" * 50}.csv", "es/{"x" * 50}.csv"] }}'
    assert [own.name for own in read_study(toml(tmp_path, text), None)] == ["lexicon_inputs-1", "lexicon_inputs-2"]


def test_no_folder_or_password_reaches_a_runs_name_or_its_place_in_the_grid(tmp_path):
    grid = 'vary = { inputs = ["ftp://me:pw@h/a.csv", "/home/me/b.csv"], ngrams = ["/home/me/c.txt"] }'
    found = read_study(toml(tmp_path, f'{HEAD}[[run]]\njob = "winnow"\n{grid}'), None)
    assert [own.name for own in found] == ["winnow_inputs-a.csv_ngrams-c.txt", "winnow_inputs-b.csv_ngrams-c.txt"]
    assert found[0].varied == {"inputs": ["a.csv"], "ngrams": ["c.txt"]}


def test_a_kill_while_some_runs_move_in_keeps_the_others_that_finished(inputs, reads, tmp_path, monkeypatch):
    def again(text, **settings):
        return list(study.run(toml(tmp_path, text), tmp_path / "out", data=inputs, overwrite=True, **settings).runs)

    def killed(folder, move_in=RunFolder.move_in):
        if folder.path.name == "out" and (folder.workspace.path / "ready").exists():
            raise KeyboardInterrupt
        move_in(folder)

    text = HEAD + LEXICON + 'name = "a"\n' + LEXICON + 'name = "b"\nratio = '
    with pytest.raises(InputError, match="1 of 2 runs failed"):
        again(text + "99")
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "move_in", killed)
        with pytest.raises(KeyboardInterrupt):
            again(text + "2", only="b")
    reads.clear()
    assert (again(text + "2", only="a"), reads) == (["b", "a"], [])


def test_a_finished_run_is_done_again_if_its_input_changed(inputs, tmp_path):
    data, path = (
        shutil.copytree(inputs, tmp_path / "data"),
        toml(tmp_path, HEAD + LEXICON + "vary = { ratio = [1.4, 99] }"),
    )
    with pytest.raises(InputError, match="runs failed"):
        study.run(path, tmp_path / "out", data=data)
    parquet.pq.write_table(parquet.pq.read_table(data / "posts.parquet")[:500], data / "posts.parquet")
    found = study.run(path, tmp_path / "out", data=data, only=["lexicon_ratio-1.4"]).runs
    assert found["lexicon_ratio-1.4"]["input"]["documents"] == 500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label =", "not TOML"),
        (HEAD, "lists no runs"),
        (HEAD + '[[run]]\njob = "bert"', "job is one of"),
        (HEAD + LEXICON + "ration = 2", "Run 1 .* Did you mean ratio"),
        ("folds = 3\n" + HEAD + LEXICON, "none of its jobs has the option 'folds'"),
        (HEAD + LEXICON + 'ratio = "2"', "ratio cannot be '2'"),
        (HEAD + LEXICON + "ratio = 0.5", "--ratio"),
        (HEAD + LEXICON + 'name = "../up"', "A name is"),
        (HEAD + LEXICON + "vary = { seed = 1 }", "vary gives a list"),
        (HEAD + LEXICON + "vary = { seed = [1, 1] }", "share the folder"),
        (HEAD + LEXICON + f"vary = {{ seed = {[*range(40)]}, cv_sample = {[*range(40)]} }}", "at most 1,000"),
        (LEXICON, "no inputs"),
        (
            '[[run]]\njob = "stylometry"\ninputs = "study.toml"\nlabel = "a"\ndictionary = "no.dic"',
            "no.dic does not exist",
        ),
        (HEAD + LEXICON, "posts.parquet does not exist"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        study.run(toml(tmp_path, text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_papers_study_has_all_five():
    jobs = {own.job for own in read_study(Path(__file__).parent.parent / "studies" / "papers.toml", None)}
    assert jobs == {"lexicon", "winnow", "colors", "stylometry", "titles"}
