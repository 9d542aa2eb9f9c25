"""Archives, patterns, URLs and folders."""

import bz2
import functools
import gzip
import http.server
import io
import lzma
import tarfile
import tempfile
import threading
import zipfile
from compression import zstd

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from sociolect.corpus import InputError, archives, pieces
from sociolect.corpus.sources import names_of
from sociolect.jobs import inspect, lexicon

from ..reference import write_csv
from .samples import EXPECTED, ROWS, column, read, write


def zipped(files):
    with zipfile.ZipFile(raw := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return raw.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(raw := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return raw.getvalue()


PACKED = {
    "{}.gz": lambda name, raw: gzip.compress(raw[:40]) + gzip.compress(raw[40:]),
    "{}.bz2": lambda name, raw: bz2.compress(raw),
    "{}.XZ": lambda name, raw: lzma.compress(raw),
    "{}.zst": lambda name, raw: zstd.compress(raw),
    "a.zip": lambda name, raw: zipped({f"x/{name}": raw, f"__MACOSX/x/._{name}": b"\0", "x/README.txt": b"about"}),
    "a.tar": lambda name, raw: tarred({f"./{name}": raw}),
    "a.tgz": lambda name, raw: gzip.compress(tarred({"in.zip": zipped({f"{name}.gz": gzip.compress(raw)})})),
    "nested.zip": lambda name, raw: zipped({"in.zip": zipped({name: raw})}),
}


@pytest.fixture
def plain(tmp_path):
    """The sample's bytes in three forms, by file name."""
    pq.write_table(pa.Table.from_pylist(EXPECTED), parquet := io.BytesIO())
    text = write_csv(tmp_path / "plain", ROWS).read_bytes()
    (tmp_path / "plain").unlink()
    return {"a.csv": text, "b.csv": text.decode().encode("utf-16"), "a.parquet": parquet.getvalue()}


@pytest.mark.parametrize("size", [1 << 20, 50])
@pytest.mark.parametrize("packing", PACKED)
def test_a_packed_file_reads_as_the_plain_one_and_leaves_nothing(tmp_path, monkeypatch, plain, packing, size):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", size)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    for name, raw in plain.items():
        assert read(write(tmp_path / packing.format(name), PACKED[packing](name, raw)), "group") == EXPECTED
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("packing", PACKED)
def test_an_archive_that_is_cut_short_is_named(tmp_path, plain, packing):
    raw, name = PACKED[packing]("a.csv", plain["a.csv"]), packing.format("a.csv")
    for kept in (1024, 600) if name == "a.tar" else (len(raw) // 2 + 1, len(raw) - 3):
        with pytest.raises(InputError, match=f"{name} is cut short or damaged"):
            read(write(tmp_path / name, raw[:kept]))


def test_a_flipped_bit_in_a_zip_is_named(tmp_path, plain):
    raw = bytearray(zipped({"a.csv": plain["a.csv"]}))
    raw[60] ^= 4
    with pytest.raises(InputError, match=r"a\.zip/a\.csv is cut short or damaged"):
        read(write(tmp_path / "a.zip", bytes(raw)))


@pytest.mark.parametrize("packing", [packing for packing in PACKED if packing != "a.tar"])
def test_expansion_past_the_limit_is_refused(tmp_path, monkeypatch, packing):
    monkeypatch.setattr(archives, "FREE_BYTES", 1 << 20)
    with pytest.raises(InputError, match="over 200 times its size"):
        read(write(tmp_path / packing.format("a.csv"), PACKED[packing]("a.csv", b"text\n" * (1 << 20))))


def test_archives_nested_past_the_limit(tmp_path):
    raw = functools.reduce(lambda inner, _: zipped({"a.zip": inner}), range(9), b"")
    with pytest.raises(InputError, match="limit of 6 layers"):
        read(write(tmp_path / "a.zip", raw))


def test_an_archives_names_are_never_paths_on_the_disk(tmp_path, plain):
    write(tmp_path / "in" / "a.zip", zipped({"../out.csv": plain["a.csv"]}))
    assert read(tmp_path / "in" / "a.zip", "group") == EXPECTED
    assert [path.name for path in tmp_path.rglob("*.*")] == ["a.zip"]


def test_folder_is_where_a_file_would_be_unpacked(tmp_path):
    write(tmp_path / "men.zip", zipped({"1.txt": "one", "2.txt": "two"}))
    write(tmp_path / "other.zip", zipped({"all/women/1.txt": "three"}))
    write(tmp_path / "bots" / "1.txt.gz", gzip.compress(b"four"))
    assert column(tmp_path, "folder") == ["men", "men", "women", "bots"]


def test_an_archive_beside_its_own_files_is_read_once(tmp_path, plain):
    write(tmp_path / "a.zip", zipped({"a.csv": plain["a.csv"]}))
    write(tmp_path / "a" / "a.csv", plain["a.csv"])
    assert read(tmp_path, "group") == EXPECTED
    write(tmp_path / "a" / "a.csv", plain["a.csv"].replace(b"NA", b"na"))
    assert len(read(tmp_path)) == 2 * len(EXPECTED)


def test_copies_links_and_notes_beside_a_corpus_are_named_and_not_read(tmp_path, plain):
    write(tmp_path / "a.csv.gz", gzip.compress(plain["a.csv"]))
    write(tmp_path / "a.zip", zipped({"a.csv": plain["a.csv"]}))
    write(tmp_path / "codebook.txt", "About the columns")
    (tmp_path / "b.csv.gz").symlink_to("a.csv.gz")
    (tmp_path / "x.log").symlink_to("nowhere")
    found = inspect.run(tmp_path)
    assert found["documents"] == len(EXPECTED)
    assert all(name in str(found["notes"]) for name in ("a.zip", "codebook.txt", "b.csv.gz", "x.log"))


def test_patterns_and_several_inputs_read_each_file_once(tmp_path):
    for name in ("a", "b", "[c]"):
        write(tmp_path / name / "posts.csv", "text\nhello")
    write(tmp_path / "a" / "README.md", "about")
    assert column([tmp_path, tmp_path / "a" / "posts.csv"], "folder") == ["[c]", "a", "b"]
    assert column(f"{tmp_path}/**/*.csv", "folder") == ["[c]", "a", "b"]
    assert column([f"{tmp_path}/a/*", tmp_path / "[c]"], "folder") == ["a", "[c]"]
    with pytest.raises(InputError, match="No file matches"):
        read(f"{tmp_path}/*.tsv")


def test_linked_folders_are_read_once(tmp_path, plain):
    write(tmp_path / "elsewhere" / "a.csv", plain["a.csv"])
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "link").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "corpus" / "loop").symlink_to(tmp_path / "corpus")
    assert read(tmp_path / "corpus", "group") == EXPECTED


def test_a_folder_of_two_formats_or_of_none(tmp_path, plain):
    with pytest.raises(InputError, match=r"a\.docx is not a kind of file"):
        read(write(tmp_path / "a.docx", b""))
    with pytest.raises(InputError, match="holds no corpus"):
        read(tmp_path)
    paths = [write(tmp_path / name, raw) for name, raw in plain.items()]
    with pytest.raises(InputError, match=r"CSV files such as a\.csv and Parquet"):
        read(tmp_path)
    assert read(paths, "group") == EXPECTED * 3


@pytest.fixture
def server(tmp_path):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def copyfile(self, source, connection):
            connection.write(source.read(20 if "cut" in self.path else -1))

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{running.server_port}"
        running.shutdown()


def test_http(tmp_path, plain, server):
    for name, raw in (plain | {"my data.zip": zipped({"a.csv": plain["a.csv"]})}).items():
        write(tmp_path / name, raw)
        assert read(f"http://{server}/{name.replace(' ', '%20')}?token=1", "group") == EXPECTED


@pytest.mark.parametrize(
    ("name", "message"), [("none.csv", "does not exist"), ("cut.csv", "cannot be read: .*payload")]
)
def test_a_failed_download_is_named_without_its_secrets(tmp_path, plain, server, name, message):
    write(tmp_path / "cut.csv", plain["a.csv"])
    url = f"http://me:secret@{server}/{name}?token=secret"
    with pytest.raises(InputError, match=f"http://{server}/{name} {message}") as raised:
        read(url)
    assert "secret" not in f"{raised.value} {names_of(url)}"


@pytest.mark.parametrize("size", [1 << 20, 50])
def test_other_fsspec_stores(tmp_path, monkeypatch, plain, size):
    monkeypatch.setattr(pieces, "PARTITION_BYTES", size)
    root = f"memory://{tmp_path.name}"
    for name, raw in (plain | {"c.csv.gz": gzip.compress(plain["a.csv"] + b"\n")}).items():
        fsspec.filesystem("memory").pipe(f"{root}/{name.split('.')[1]}/{name}", raw)
    assert read(f"{root}/parquet/a.parquet", "group") == EXPECTED
    assert read(f"{root}/csv", "group") == EXPECTED * 3
    assert read(f"{root}/*/*.csv", "group") == EXPECTED * 2
    assert read(write(tmp_path / "a.csv", plain["a.csv"]).as_uri(), "group") == EXPECTED
    with pytest.raises(InputError, match="cannot be read: Protocol not known"):
        read("nonsense://a.csv")


@pytest.mark.usefixtures("small_partitions")
def test_a_study_is_the_same_on_a_packed_and_recoded_file_on_a_cluster(corpus, quick, study, tmp_path):
    rows = [corpus.column_names, *(row.values() for row in corpus.to_pylist())]
    raw = write_csv(tmp_path / "a.csv", rows, encoding="utf-16", delimiter=";").read_bytes()
    result = lexicon.run(write(tmp_path / "a.zip", zipped({"b.csv": raw})), workers=1, **quick)
    assert (result.summary["scores"], result.words) == (study[0].summary["scores"], study[0].words)


def test_a_file_name_that_is_not_utf8(tmp_path):
    for name, content in (("caf\udce9.csv", "text\nhello"), ("caf\udce9.txt", "hello")):
        assert inspect.run(write(tmp_path / name, content))["documents"] == 1
