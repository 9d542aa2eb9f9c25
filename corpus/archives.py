"""Compressed files and archives, opened to any depth within one allowance of bytes."""

import bz2
import functools
import gzip
import lzma
import posixpath
import re
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from .errors import InputError
from .files import File, Scratch, blocks_of, damage_named, in_threads, open_zip, printable, zstd

MAX_EXPANSION = 200  # the blog corpus's is under 3
FREE_BYTES = 256 << 20  # any archive may unpack to this
_MAX_DEPTH = 6

_open_zstd = functools.partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31})  # Reddit's dumps
_COMPRESSIONS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": _open_zstd,
    ".zstd": _open_zstd,
}
_TARS = {".tgz": ".gz", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
_PACKED = {".zip", ".tar", *_COMPRESSIONS, *_TARS}
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^./]|~\$|__MACOSX/)")


def is_hidden(name: str) -> bool:
    """What macOS, Office and version control leave beside the data."""
    return bool(_HIDDEN.search(name))


class Allowance:
    """What one input file may unpack to, over all its layers."""

    def __init__(self, file: File) -> None:
        self.name, self.left = file.name, max(FREE_BYTES, MAX_EXPANSION * file.size)

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            raise self.exceeded()

    def exceeded(self) -> InputError:
        return InputError(
            f"{self.name} unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If you trust it, unpack it yourself."
        )


def unpack_all(files: Sequence[File], scratch: Scratch, notes: list[str]) -> dict[File, list[File]]:
    """The files inside each packed one, in the order that a folder of them has."""
    packed = [file for file in files if file.suffix in _PACKED]
    contents = dict(
        zip(packed, in_threads(lambda file: _unpack(file, scratch, Allowance(file), 0), packed), strict=True)
    )
    plain = defaultdict(list)
    for file in files if packed else ():
        plain[file.base, file.size].append(file)
    for file, inner in contents.items():
        twins = [[t for t in plain[m.base, m.size] if t.place.startswith(f"{file.folder}/")] for m in inner]
        if inner and all(twins) and any(twin.view().equals(inner[0].view()) for twin in twins[0]):
            notes.append(f"{printable(file.base)} was passed over, since its files also lie beside it.")
            inner.clear()
        for member in inner:
            plain[member.base, member.size].append(member)
    return contents


def _unpack(file: File, scratch: Scratch, allowance: Allowance, depth: int) -> list[File]:
    if file.suffix not in _PACKED:
        return [file]
    if depth == _MAX_DEPTH:
        raise InputError(f"{allowance.name} holds archives inside archives past the limit of {_MAX_DEPTH} layers.")
    with damage_named(file.name):
        if file.suffix == ".zip":
            inner = _placed(file, _zip_members(file, scratch, allowance))
        elif file.suffix == ".tar":
            inner = _placed(file, _tar_members(scratch.local(file)))
        else:
            place = file.place[: -len(file.suffix)] + (".tar" if file.suffix in _TARS else "")
            inner = [scratch.keep(file._replace(place=place), _inflated(file, allowance))]
    return [found for member in inner for found in _unpack(member, scratch, allowance, depth + 1)]


def folder_order(path: str) -> tuple[list[str], str]:
    """A folder's own files come before its folders."""
    *folders, name = path.split("/")
    return folders, name


def _inflated(file: File, allowance: Allowance) -> Iterator[bytes]:
    size = 0
    with file.open() as packed, _COMPRESSIONS[_TARS.get(file.suffix, file.suffix)](packed) as stream:
        for block in blocks_of(stream):
            allowance.spend(len(block))
            if (size := size + len(block)) > max(FREE_BYTES, MAX_EXPANSION * packed.tell()):
                raise allowance.exceeded()  # a large file need not be followed to its end
            yield block


def _zip_members(file: File, scratch: Scratch, allowance: Allowance) -> list[File]:
    if file.offset or not file.is_local:
        file = scratch.copy(file)
    members = [member for member in open_zip(file.path).infolist() if not member.is_dir()]
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{file.name} needs a password. Unpack it first.")
    if len({member.filename for member in members}) < len(members):
        raise InputError(f"{file.name} holds two files under one name. Unpack it, and keep the right one.")
    allowance.spend(sum(member.file_size for member in members))
    return [File("", m.filename.replace("\\", "/"), m.file_size, file.path, member=m.filename) for m in members]


def _tar_members(file: File) -> list[File]:
    members: dict[str, File] = {}
    with file.open() as stream, tarfile.open(fileobj=stream, mode="r:") as archive:
        for member in archive:
            if member.issparse():
                raise InputError(f"{file.name} holds the sparse file {member.name}. Unpack it first.")
            if member.isreg():
                members[member.name] = File("", member.name, member.size, file.path, file.offset + member.offset_data)
            elif member.islnk() and member.linkname in members:
                members[member.name] = members[member.linkname]._replace(place=member.name)
            elif member.issym() and not is_hidden(member.name):
                target = posixpath.normpath(posixpath.join(posixpath.dirname(member.name), member.linkname))
                raise InputError(f"{file.name} holds a link from {member.name} to {target}. Unpack it first.")
        # Python's reader takes a missing or damaged header for the end.
        if file.view()[archive.offset :][: tarfile.BLOCKSIZE].to_pybytes() != bytes(tarfile.BLOCKSIZE):
            raise EOFError("it has no end marker")
    return list(members.values())


def _placed(archive: File, members: list[File]) -> list[File]:
    """Loose files get a folder named after their archive, unless it is only one file's wrapping."""
    visible = [(posixpath.normpath(m.place).lstrip("/"), m) for m in members if not is_hidden(m.place)]
    is_namesake = len(visible) == 1 and visible[0][0].split(".")[0] == archive.base.split(".")[0]
    is_loose = not is_namesake and any("/" not in path for path, _ in visible)
    root = archive.place[: -len(archive.suffix)] if is_loose else archive.folder
    return [
        member._replace(name=f"{archive.name}/{path}", place=f"{root}/{path}")
        for path, member in sorted(visible, key=lambda pair: folder_order(pair[0]))
    ]
