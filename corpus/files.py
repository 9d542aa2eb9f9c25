"""A file of a corpus, wherever its bytes lie: on a disk, in an archive or behind a URL."""

import contextlib
import functools
import io
import itertools
import lzma
import os
import tarfile
import tempfile
import urllib.parse
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from compression import zstd
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, NamedTuple

import pyarrow as pa

from .errors import InputError

BLOCK_BYTES = 1 << 20
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, zstd.ZstdError, EOFError)


class File(NamedTuple):
    name: str  # for messages
    place: str  # the path it would have once downloaded and unpacked, with forward slashes
    size: int
    path: str = ""  # of the file, or of the archive that holds it
    offset: int = 0
    member: str | None = None  # of a zip
    filesystem: Any = None  # fsspec's, if `path` is not on this machine
    data: bytes | None = None

    @property
    def base(self) -> str:
        return self.place.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        _, dot, suffix = self.base.rpartition(".")
        return dot and dot + suffix.lower()

    @property
    def folder(self) -> str:
        return self.place.rpartition("/")[0]

    @property
    def is_local(self) -> bool:
        """Whether any range of it can be read without the rest."""
        return self.member is None and self.filesystem is None

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with damage_named(self.name), self._stream() as stream:
            yield stream

    def _stream(self) -> Any:
        if self.member is not None:
            return open_zip(self.path).open(self.member)
        if self.filesystem is not None:
            return self.filesystem.open(self.path)
        return pa.BufferReader(self.view())

    def read(self) -> bytes:
        if self.is_local and self.data is None and not self.offset:
            try:
                with io.FileIO(self.path) as stream:
                    return stream.read(self.size)
            except FileNotFoundError:
                raise self._unseen() from None
        with self.open() as stream:
            return stream.read()

    def view(self) -> pa.Buffer:
        """The bytes, of which a local file loads only those that are looked at."""
        if self.data is not None or not self.is_local or not self.size:
            return pa.py_buffer(self.data or (self.read() if self.size else b""))
        try:
            with pa.memory_map(os.fsencode(self.path)) as mapped:
                return mapped.read_buffer()[self.offset : self.offset + self.size]
        except FileNotFoundError:
            raise self._unseen() from None

    def holding(self, data: bytes) -> File:
        return File(self.name, self.place, len(data), data=data)

    def _unseen(self) -> InputError:
        return InputError(
            f"{self.name} is not at {self.path} where a task looked for it. A cluster's workers must see the input, "
            "and also -o or TMPDIR if the input is downloaded, unpacked or not in UTF-8."
        )


def origins(files: Sequence[File]) -> dict[str, list[str | None]]:
    """The columns that a file's place gives it. Spark and Arrow keep columns in folders named like `age=17`."""
    described = {folder: _describe(folder) for folder in {file.folder for file in files}}
    names = sorted({name for columns in described.values() for name in columns})
    by_folder = [described[file.folder] for file in files]
    columns = {name: [row.get(name) for row in by_folder] for name in names}
    return {"file": [printable(file.base) for file in files], **columns}


def _describe(folder: str) -> dict[str, str | None]:
    parts = printable(folder).split("/")
    pairs = [map(urllib.parse.unquote, part.split("=", 1)) for part in itertools.takewhile(_is_pair, parts[::-1])]
    return {"folder": parts[-1]} | {name: None if v == "__HIVE_DEFAULT_PARTITION__" else v for name, v in pairs}


def _is_pair(folder: str) -> bool:
    return "=" in folder[1:]


def printable(name: str) -> str:
    """A file's name may hold bytes that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()


class Scratch:
    """A temporary folder for what had to be downloaded, unpacked or recoded."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def new_path(self) -> str:
        handle, path = tempfile.mkstemp(dir=self.folder)
        os.close(handle)
        return path

    def keep(self, file: File, blocks: Iterable[bytes]) -> File:
        """`file`, with these as its bytes."""
        path = self.new_path()
        with Path(path).open("wb", buffering=0) as raw:
            for block in blocks:
                rest = memoryview(block)
                try:
                    while rest:
                        rest = rest[raw.write(rest) :]
                except OSError as error:
                    raise InputError(
                        f"{file.name} cannot be put into {Path(self.folder).parent} ({error.strerror}). "
                        "Make room there, or choose another -o or TMPDIR."
                    ) from None
            return File(file.name, file.place, raw.tell(), path)

    def local(self, file: File) -> File:
        return file if file.is_local else self.copy(file)

    def copy(self, file: File) -> File:
        with file.open() as stream:
            return self.keep(file, blocks_of(stream))


def in_threads(work: Callable[[File], list[Any]], files: Sequence[File]) -> list[list[Any]]:
    """One file stays on this thread, where Ctrl-C stops it at once."""
    threads = ThreadPoolExecutor(os.cpu_count())
    try:
        return list((threads.map if len(files) > 1 else map)(work, files))
    finally:
        threads.shutdown(cancel_futures=True)


def blocks_of(stream: Any) -> Iterator[bytes]:
    return iter(functools.partial(stream.read, BLOCK_BYTES), b"")


@contextlib.contextmanager
def damage_named(name: str) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, NotImplementedError, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, 22):  # gzip and bzip2 report damage as OSError
            raise
        raise InputError(f"{name} is cut short or damaged ({error}). Download it again.") from None


def open_zip(path: str) -> zipfile.ZipFile:
    """Listing 19,320 members takes a tenth of a second, so the tasks of one process share the result."""
    return _shared_zip(path, Path(path).stat().st_mtime_ns, os.getpid())


@functools.lru_cache(maxsize=4)
def _shared_zip(path: str, modified: int, process: int) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


forget_zips = _shared_zip.cache_clear
