"""The manual's commands that name published corpora, on small generated stand-ins with those names and layouts."""

import json
import re
import shlex
import tomllib
import zipfile

import pytest
from typer.testing import CliRunner

from sociolect.jobs import synthetic
from sociolect.jobs.cli.commands import app
from sociolect.jobs.study_file import read_study

from .readers.samples import write
from .test_cli import DOCS, ROOT


def blocks(language):
    return [block for page in DOCS for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


# Those on the demo's files are run in test_cli.py, and those for a cluster in test_faults.py.
COMMANDS = [
    line
    for block in blocks("sh")
    for line in block.splitlines()
    if line.startswith("sociolect ") and "demo/" not in line and "--scheduler" not in line
]


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    folder, gender = tmp_path_factory.mktemp("manual"), {"gardener": "female", "sailor": "male"}
    posts, profiles = synthetic.generate(120, 10).to_pandas(), synthetic.profiles(120).to_pandas()
    posts["text"] += posts["group"].map({"gardener": " my shed", "sailor": " the tide"})
    posts["gender"], profiles["gender"] = posts["group"].map(gender), profiles["group"].map(gender)
    posts.to_csv(folder / "tweets.csv")
    posts[:50].to_csv(folder / "new-posts.csv")
    profiles.to_csv(folder / "profiles.csv")
    for name, own in profiles.groupby("group"):
        write(folder / "cresci2017" / name / "users.csv", own.to_csv())
    both = profiles.iloc[:, [0, 4, 6, 7]].assign(text=posts.groupby("author")["text"].first().to_numpy()).to_csv()
    for name in ("gender-classifier-DFE-791531.csv", "crowdflower/gender.csv"):
        write(folder / name, both)
    with zipfile.ZipFile(folder / "blogs.zip", "w") as blogs:
        for number, ((author, sex), own) in enumerate(posts.groupby(["author", "gender"])):
            entries = "".join(f"<post>{text}</post>" for text in own["text"])
            blogs.writestr(f"blogs/{number}.{sex}.25.trade{number % 7}.Leo.xml", f"<Blog>{entries}</Blog>")
            if number < 40:
                documents = "".join(f"<document>{text}</document>" for text in own["text"])
                write(folder / "pan17-ar" / f"{author}.xml", f"<author><documents>{documents}</documents></author>")
                with (folder / "pan17-ar" / "truth.txt").open("a") as truth:
                    print(author, sex, ("gulf", "egypt")[number % 4 // 2], sep=":::", file=truth)
    results = synthetic.search_results(30).to_pylist()
    write(folder / "results.json", json.dumps(results))
    ambient = {
        "topics": ["1\tmercury"],
        "subTopics": [f"1.{topic}\t{topic}" for topic in {row["topic"] for row in results}],
        "results": [f"1.{at}\t{row['url']}\t{row['title']}\t{row['snippet']}" for at, row in enumerate(results)],
        "STRel": [f"1.{row['topic']}\t1.{at}" for at, row in enumerate(results)],
    }
    for name, lines in ambient.items():
        write(folder / "ambient" / f"{name}.txt", "\n".join(["ID\tvalue", *lines]))
    (folder / "corpora").symlink_to(folder)
    (folder / "studies").symlink_to(ROOT / "studies")
    return folder


def test_each_command_runs_in_the_manuals_order(stand_ins, monkeypatch):
    monkeypatch.chdir(stand_ins)
    monkeypatch.setattr("sociolect.jobs.cli.display.show_notices", lambda: None)
    for line in dict.fromkeys(COMMANDS):
        done = CliRunner().invoke(app, shlex.split(line, comments=True)[1:], catch_exceptions=False)
        assert (line, done.exit_code) == (line, 0)
    assert len(list(stand_ins.glob("papers/*/report.html"))) == len(read_study(ROOT / "studies" / "papers.toml", None))


def test_each_study_file_is_valid(tmp_path):
    found = [(block, read_study(write(tmp_path / "study.toml", block), None)) for block in blocks("toml")]
    assert [len(runs) > len(tomllib.loads(block)["run"]) for block, runs in found] == [True]


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", own.lower()).replace(" ", "-") for own in headings]
