import shutil
import subprocess
from pathlib import Path

import pyarrow as pa
import pytest

from sociolect.corpus import InputError, pieces
from sociolect.corpus.columns import UNREADABLE
from sociolect.jobs import convert

from .samples import EXPECTED, column, read, write

WEKA = Path("/usr/share/java/weka.jar")
AWKWARD = ['it\'s \\ 50% {x}, "q"\r\n\ttab', "?", "", None, "صباح 😀", "@data"]
HAND_WRITTEN = r"""% a comment
@RELATION 'my posts'
@ATTRIBUTE 'The Story' STRING
@attribute age numeric
@attribute @@class@@ {m, 'f f'}

@DATA
'it\'s\n50\% "so"',17,m % a comment
"NA" , ? , 'f f' , {2}
{0 sparse}
{0 '?', 1 3, 2 'f f'}
'cut sho
one,too,many,here
"""


@pytest.mark.parametrize("size", [1 << 20, 30])
def test_dense_sparse_weighted_and_broken_rows(tmp_path, monkeypatch, size):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", size)
    path = write(tmp_path / "a.arff", HAND_WRITTEN)
    rows = [(row["text"], row["age"], row["class"]) for row in read(path, "age", "class")]
    assert rows[:4] == [('it\'s\n50% "so"', "17", "m"), ("NA", None, "f f"), ("sparse", "0", "m"), ("?", "3", "f f")]
    assert [bool(cell) for cell in column(path, UNREADABLE)] == [False] * 4 + [True] * 2


@pytest.fixture
def written(tmp_path):
    table = pa.table({"Gender": ["M", " m", "M", "F", None, "F"], "text": AWKWARD, "age": [17] * 6, "zip": ["007"] * 6})
    convert.run(table, tmp_path / "a.arff", label="gender")
    return tmp_path / "a.arff"


def test_what_is_written_has_its_types_and_its_class_last(written):
    declared = [line for line in written.read_text("utf-8").splitlines() if line.startswith("@attribute")]
    assert [line.split(" ", 1)[1] for line in declared] == [
        "'text' string",
        "'age' numeric",
        "'zip' {'007'}",
        "'gender' {'F','M'}",
    ]
    assert (column(written), column(written, "gender")) == (AWKWARD, ["M", "M", "M", "F", None, "F"])


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="WEKA is not installed")
def test_weka_reads_what_is_written_and_writes_what_is_read(written, tmp_path):
    java = ["java", "-Dfile.encoding=UTF-8", "-cp", WEKA]
    subprocess.run([*java, "weka.filters.AllFilter", "-i", written, "-o", tmp_path / "b.arff"], check=True)
    assert read(tmp_path / "b.arff", "gender", "age", "zip") == read(written, "gender", "age", "zip")


@pytest.mark.usefixtures("small_partitions")
def test_a_corpus_of_many_parts_survives_the_round_trip(corpus, tmp_path):
    convert.run(corpus, tmp_path / "a.arff")
    assert read(tmp_path / "a.arff", "group") == read(corpus, "group")


def test_only_its_own_file_is_replaced(written):
    table = pa.Table.from_pylist(EXPECTED)
    with pytest.raises(InputError, match="--overwrite"):
        convert.run(table, written)
    convert.run(table, written, overwrite=True)
    assert read(written, "group") == EXPECTED
    with pytest.raises(InputError, match="something other"):
        convert.run(table, write(written, HAND_WRITTEN), overwrite=True)


def test_a_file_with_no_data_section(tmp_path):
    with pytest.raises(InputError, match=r"a\.arff is cut short"):
        read(write(tmp_path / "a.arff", HAND_WRITTEN[:60]))
