import dataclasses
import importlib.util
import inspect
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from sociolect.jobs.cli import commands
from sociolect.jobs.options import (
    AuditOptions,
    ColorsOptions,
    LexiconOptions,
    NgramsOptions,
    StylometryOptions,
    TitlesOptions,
    WinnowOptions,
)
from sociolect.kernels.engines import gpu_problem

ROOT = Path(__file__).parent.parent
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def sociolect(line, folder):
    command = [Path(sys.executable).with_name("sociolect"), *shlex.split(line, comments=True)]
    return subprocess.run(command, cwd=folder, input="", capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    return folder, sociolect("demo", folder)


def test_the_demo_says_that_it_is_synthetic(demo):
    folder, done = demo
    assert (done.returncode, done.stderr) == (0, "")
    assert "Synthetic" in done.stdout
    assert "Synthetic" in (folder / "demo" / "lexicon" / "report.html").read_text()


def test_inspect_prints_only_json_when_asked(demo):
    found = json.loads(
        sociolect("inspect demo/synthetic.csv --json --label group --where group=SAILOR", demo[0]).stdout
    )
    assert (found["authors"], found["used"]["authors"], list(found["classes"])) == (1000, 500, ["sailor"])


def test_doctor_names_the_engines(tmp_path):
    done = sociolect("doctor", tmp_path)
    assert (done.returncode, "Numba" in done.stdout) == (0, True)
    assert ("cannot run" in done.stdout) == bool(gpu_problem())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing.csv --label group", "nothing.csv does not exist"),
        ("demo/synthetic.csv --label age", "no column 'age'"),
        ("demo/synthetic.csv --label folder", "Two or more classes"),
        ("demo/synthetic.csv --label group --max-per-author 1 --min-count 9999", "No word qualifies"),
        ("demo/synthetic.csv --label group --where group", "COLUMN=A,B"),
        ("demo/synthetic.csv --label group --bins young", "--bins"),
        ("demo/synthetic.csv --label group --encoding runes", "not an encoding"),
        *([("demo/synthetic.csv --label group --backend gpu", "GPU backend cannot run")] if gpu_problem() else []),
    ],
)
def test_a_mistake_gives_one_line_and_no_run(demo, arguments, message):
    done = sociolect(f"lexicon {arguments} -o failed", demo[0])
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert message in done.stderr
    assert not (demo[0] / "failed").exists()


def test_a_stream_answers_a_line_before_the_next_arrives_and_saves_when_stopped(demo):
    command = [Path(sys.executable).with_name("sociolect"), *"winnow --stream --resume demo/winnow -o live".split()]
    with subprocess.Popen(command, cwd=demo[0], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for text, group in (("tide keel jib squall " * 5, "sailor"), ("mulch compost trellis " * 5, "gardener")):
            print(json.dumps({"text": text, "group": group}), file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["predicted"] == group
        for _ in range(2):
            process.terminate()
            time.sleep(0.01)
        process.wait()
    assert json.loads((demo[0] / "live" / "summary.json").read_text())["stream"]["learned"] == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--label group", "Give an INPUT"),
        ("--stream", "--label"),
        ("demo/synthetic.csv --label group --stream", "--resume"),
        ("--stream --label group --test demo/synthetic.csv", "--test does not apply"),
        ("--stream --label group --select 5", "--select does not apply"),
        ("--stream --resume demo/winnow --label topic", "another --label"),
        ("--stream --resume demo/winnow -o demo/winnow --overwrite", "holds a study"),
        ("--stream --resume demo/lexicon", "not a run of winnow"),
        ("demo/synthetic.csv --label group --alpha 1,x", "--alpha takes numbers"),
        ("demo/synthetic.csv --label group --beta 1", "--beta takes"),
    ],
)
def test_a_mistake_with_winnow(demo, arguments, message):
    done = sociolect(f"winnow {arguments}", demo[0])
    assert (done.returncode, done.stderr.count("\n"), message in done.stderr) == (1, 1, True)


def test_a_workers_error_has_no_traceback(demo):
    done = sociolect("lexicon demo/synthetic.csv --label age --workers 1 -o failed", demo[0])
    assert [line.split(":")[0] for line in done.stderr.splitlines() if "dashboard" not in line] == ["Error"]


@pytest.mark.parametrize(
    ("command", "options"),
    [
        (commands.lexicon, LexiconOptions),
        (commands.winnow, WinnowOptions),
        (commands.colors, ColorsOptions),
        (commands.stylometry, StylometryOptions),
        (commands.titles, TitlesOptions),
        (commands.ngrams, NgramsOptions),
        (commands.audit, AuditOptions),
    ],
)
def test_every_option_is_in_the_command_and_in_the_manual(command, options):
    parameters = inspect.signature(command).parameters
    unused = {
        ColorsOptions: {"text", "keep_duplicates"},
        AuditOptions: {"keep_duplicates"},
        TitlesOptions: {"author", "max_per_author", "keep_duplicates"},
    }
    assert {field.name for field in dataclasses.fields(options)} - unused.get(options, set()) <= set(parameters)
    manual = "".join(path.read_text() for path in DOCS)
    assert [name for name in parameters if name != "inputs" and f"--{name.replace('_', '-')}" not in manual] == []


def test_the_manuals_examples_on_the_demo_corpus_run(demo):
    pages = [path.read_text() for path in DOCS]
    scripts = re.findall(r"```python\n(.*?)```", "".join(pages), re.S)

    def run_commands(page):
        return [sociolect(line, demo[0]) for line in re.findall(r"^sociolect (.*demo/.*)$", page, re.M)]

    with ThreadPoolExecutor(2) as threads:  # a page's examples build only on each other
        python = threads.submit(subprocess.run, [sys.executable, "-c", "\n".join(scripts)], cwd=demo[0], check=False)
        done = [own for page in threads.map(run_commands, pages) for own in page]
    assert min(len(done), len(scripts)) > 3
    assert [own.stderr for own in [*done, python.result()] if own.returncode] == []


def test_titles_on_standard_input(tmp_path):
    command = [Path(sys.executable).with_name("sociolect"), *"titles - --query jaguar".split()]
    lines = "Jaguar sports car\nUsed sports car, cheap\nBig cat facts\nThe jaguar is a big cat\n"
    done = subprocess.run(command, cwd=tmp_path, input=lines, capture_output=True, text=True, check=True)
    assert (done.stdout.count("50.0%"), "sports car" in done.stdout) == (2, True)


def test_a_command_starts_without_pandas_which_can_still_be_used_afterwards():
    script = """
import sys
from sociolect.jobs.cli.startup import load_lightly
load_lightly()
import pyarrow
cells = pyarrow.array([1, 2])
print({"pandas", "scipy.linalg"} & set(sys.modules), cells.to_pandas().sum())
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert printed == "set() 3\n" or (importlib.util.find_spec("cudf") and printed.endswith(" 3\n"))
