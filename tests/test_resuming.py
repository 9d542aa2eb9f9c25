import contextlib
import itertools
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sociolect.cluster import authors, partitions
from sociolect.cluster.runner import Runner
from sociolect.corpus import InputError, pieces
from sociolect.corpus.columns import Request
from sociolect.corpus.sources import open_corpus
from sociolect.jobs import convert, job, ngrams, predict

from .clusters import JOBS, resumed, run_job
from .test_runs import contents

pytestmark = pytest.mark.usefixtures("small_partitions")


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setattr(job, "_PATIENCE", 0)


def interrupt(name, folder, output, after=1, **settings):
    """Ctrl-C as the stage after so many starts. False if there are no more."""
    seen = set()

    def stop(stage, *_):
        seen.add(stage)
        if len(seen) > after:
            raise KeyboardInterrupt

    with contextlib.suppress(KeyboardInterrupt):
        run_job(name, folder, output, progress=stop, **settings)
    return len(seen) > after


@pytest.mark.parametrize("on_disk", [False, True])
@pytest.mark.parametrize("name", JOBS)
def test_a_job_stopped_at_each_stage_in_turn_ends_as_if_undisturbed(
    inputs, alone, name, on_disk, tmp_path, monkeypatch
):
    expected, output = alone(name), tmp_path / "run"
    monkeypatch.setattr(Runner, "can_hold", lambda *_, **__: not on_disk)
    stages = len(list(itertools.takewhile(lambda n: interrupt(name, inputs, output, n), itertools.count(1))))
    shutil.rmtree(output)
    assert interrupt(name, inputs, output, stages)
    assert not (output / "summary.json").exists()
    monkeypatch.setattr(partitions, "_slice", None)
    for reader in ("unescape_column", "without_markup"):  # so no text can be read again
        monkeypatch.setattr(partitions, reader, None)
    assert run_job(name, inputs, output) == expected
    assert name == "convert" or "count" in resumed(output)
    assert list(tmp_path.rglob(".*")) == []


def test_nothing_stale_is_reused(inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "data")
    for name in ("same", "options", "copied", "input"):
        assert interrupt("lexicon", folder, tmp_path / name, 4)
    shutil.copytree(tmp_path / "copied", tmp_path / "elsewhere")
    for name, settings in (("same", {}), ("options", {"seed": 1}), ("elsewhere", {})):
        run_job("lexicon", folder, tmp_path / name, **settings)
    before = (path := folder / "posts.parquet").stat()
    path.write_bytes(path.read_bytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    run_job("lexicon", folder, tmp_path / "input")
    assert [bool(resumed(tmp_path / name)) for name in ("same", "options", "elsewhere", "input")] == [
        True,
        *[False] * 3,
    ]


def test_a_changed_model_is_not_resumed(inputs, tmp_path):
    folder = shutil.copytree(inputs, tmp_path / "data")
    assert interrupt("predict", folder, tmp_path / "run")
    run_job("ngrams", folder, folder / "model", cost=0.1, overwrite=True)
    run_job("predict", folder, tmp_path / "run")
    assert not resumed(tmp_path / "run")


def test_a_checkpoint_that_was_cut_short_is_made_again(inputs, alone, tmp_path):
    assert interrupt("lexicon", inputs, tmp_path, 4)
    for number, path in enumerate(sorted(tmp_path.rglob("*.checkpoint"))[::2]):
        os.truncate(path, path.stat().st_size // 2 * (number % 2))
    assert (tmp_path / ".unfinished").stat().st_mode & 0o077 == 0
    assert run_job("lexicon", inputs, tmp_path) == alone("lexicon")


@pytest.mark.parametrize("name", ["lexicon", "convert"])
def test_a_second_run_at_one_folder_is_refused_and_harms_nothing(inputs, alone, name, tmp_path):
    refusals = []

    def intrude(*_):
        if not refusals:
            with pytest.raises(InputError, match="Another run is writing") as refusal:
                run_job(name, inputs, tmp_path / "run", overwrite=True)
            refusals.append(refusal)

    assert (run_job(name, inputs, tmp_path / "run", progress=intrude), len(refusals)) == (alone(name), 1)


def test_a_kill_at_any_step_of_replacing_a_run_leaves_no_mixture_that_looks_finished(inputs, tmp_path, monkeypatch):
    run_job("titles", inputs, tmp_path / "old", clusters=2)
    new, move = run_job("titles", inputs, tmp_path / "new"), Path.replace
    for step in itertools.count():
        folder, left = shutil.copytree(tmp_path / "old", tmp_path / str(step)), iter(range(step))

        def dying(self, target, left=left):
            if "ready" in str(self) + str(target) and next(left, None) is None:
                raise SystemExit
            return move(self, target)

        with monkeypatch.context() as patch, contextlib.suppress(SystemExit):
            patch.setattr(Path, "replace", dying)
            run_job("titles", inputs, folder, overwrite=True)
            break
        if (folder / "summary.json").exists():
            assert {name: (folder / name).read_bytes() for name in contents(tmp_path / "old")} == contents(
                tmp_path / "old"
            )
        with pytest.raises(InputError, match="holds a finished run"):
            run_job("titles", inputs, folder)
        assert sorted(contents(folder)) == sorted([*new["files"], "summary.json"])
        assert contents(folder)["groups.csv"] == contents(tmp_path / "new")["groups.csv"]
    assert step == 5


def test_predict_holds_no_partition_of_a_large_corpus(inputs, alone, tmp_path, monkeypatch):
    expected, parts, estimate = alone("predict"), [], predict.estimate_shares
    monkeypatch.setattr(job, "_STREAMED_BYTES", 1000)
    monkeypatch.setattr(predict, "estimate_shares", lambda *given: parts.extend(given[1].parts) or estimate(*given))
    assert run_job("predict", inputs, tmp_path) == expected
    assert ({type(part).__name__ for part in parts}, len(parts) > 3) == ({"Stored"}, True)


def test_partitions_shrink_with_the_workers_and_a_huge_row_group_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", 32 << 20)
    posts = pa.table({"text": [f"{number} " * 500 for number in range(5000)]})
    pq.write_table(posts, tmp_path / "a.parquet")
    for memory, fewest, most in ((0, 1, 1), (100 << 20, 6, 7)):
        with pieces.limited_to(pieces.fitting(memory)), open_corpus(tmp_path / "a.parquet", Request()) as found:
            assert (fewest <= len(found) <= most, pieces.read_all(found)["text"].to_pylist()) == (
                True,
                posts["text"].to_pylist(),
            )
    with open_corpus(posts, Request()) as found:  # each is sent to a worker without the rest of the table
        assert sum(len(pickle.dumps(piece)) for piece in found) < 1.1 * posts.nbytes


def test_a_huge_author_is_cut_between_tasks_or_sampled(corpus, tmp_path, monkeypatch):
    posts = corpus.to_pandas()
    posts.loc[(posts["group"] == "sailor") & (posts.index < 900), "author"] = "prolific"
    convert.run(posts, tmp_path / "parts")
    assert max(pq.read_table(part).nbytes for part in (tmp_path / "parts").iterdir()) < 60_000
    written = pq.read_table(tmp_path / "parts")["author"].to_pandas()
    assert (len(written), (written != written.shift()).sum()) == (len(posts), posts["author"].nunique())

    sizes, join = [], partitions._in_order
    monkeypatch.setattr(authors, "MAX_AUTHOR_BYTES", 10_000)
    monkeypatch.setattr(partitions, "_in_order", lambda *given: sizes.append((texts := join(*given)).nbytes) or texts)
    notes = [
        ngrams.run(posts, "group", unit=unit, **JOBS["ngrams"]).summary["input"]["notes"]
        for unit in ("author", "document")
    ]
    assert (np.max(sizes) < 40_000, "'prolific'" in notes[0][0], notes[1]) == (True, True, [])
