"""From a path, a pattern or a URL to its files."""

import glob
import os
import re
import sys
import urllib.parse
from pathlib import Path

from .archives import folder_order, is_hidden
from .errors import InputError
from .files import File, Scratch, blocks_of

STDIN = "-"
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+(://|::)")
_PATTERN = re.compile(r"[*?\[]")
_SECRETS = re.compile(r"(?<=://)[^/]*@|(?<=.)[?#](?=[^/]*=).*")
_CONNECT_SECONDS, _SILENT_SECONDS = 15, 120


def is_url(source: str) -> bool:
    return bool(_URL.match(source))


def public(source: str) -> str:
    """Without the password or signed query that a URL may carry."""
    if not is_url(source):
        return source
    return _SECRETS.sub("", re.split(r"[?#]", source)[0] if source.lower().startswith("http") else source)


def matches(source: str) -> list[str]:
    """The paths that a pattern stands for, as a shell would give them. Anything else stands for itself."""
    path = str(Path(source).expanduser())
    if is_url(source) or not _PATTERN.search(path) or Path(path).exists():
        return [source]
    found = sorted(glob.glob(path, recursive=True), key=folder_order)  # noqa: PTH207 (`Path.glob` needs a root)
    if not found:
        raise InputError(f"No file matches {source}.")
    return found


def find(source: str, scratch: Scratch) -> tuple[list[File], bool]:
    """The files at a path or a URL, and whether it is a folder."""
    if is_url(source):
        return _at_url(source, scratch)
    if source == STDIN:
        return [scratch.keep(File("Standard input", "stdin", 0), blocks_of(sys.stdin.buffer))], False
    path = Path(os.path.abspath(Path(source).expanduser()))  # noqa: PTH100 (`resolve` would rename links)
    if not source or not path.exists():
        raise InputError(f"{source or 'A file with no name'} does not exist.")
    if path.is_dir():
        return _in_folder(str(path), source.rstrip("/"), set()), True
    if not path.is_file():
        raise InputError(f"{source} is a pipe or a device. Give - to read standard input, or save it to a file.")
    return [File(source, path.as_posix(), path.stat().st_size, str(path.resolve()))], False


def _in_folder(path: str, name: str, seen: set[Path]) -> list[File]:
    if (real := Path(path).resolve()) in seen:  # a link back, or a second link to one folder
        return []
    seen.add(real)
    with os.scandir(real) as listing:
        entries = sorted((entry.name, entry) for entry in listing if not is_hidden(f"{entry.name}/"))
    place = Path(path).as_posix()
    files = [File(f"{name}/{n}", f"{place}/{n}", *_size_and_path(entry)) for n, entry in entries if not entry.is_dir()]
    return files + [file for n, e in entries if e.is_dir() for file in _in_folder(f"{path}/{n}", f"{name}/{n}", seen)]


def _size_and_path(entry: os.DirEntry[str]) -> tuple[int, str]:
    """A link that leads nowhere matters only if it is read."""
    return entry.stat().st_size if entry.is_file() else 0, os.path.realpath(entry) if entry.is_symlink() else entry.path


def _at_url(url: str, scratch: Scratch) -> tuple[list[File], bool]:
    try:
        return ([_download(url, scratch)], False) if re.match("(?i)https?://", url) else _in_store(url)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(f"{public(url)} does not exist.") from None
    except Exception as error:  # every store has errors of its own, and they may quote the URL
        cause = f"status {error.status}" if hasattr(error, "status") else _SECRETS.sub("", str(error))
        raise InputError(f"{public(url)} cannot be read: {cause or type(error).__name__}") from None


def _download(url: str, scratch: Scratch) -> File:
    """Whole, since a web server need not tell a size or serve a range."""
    import aiohttp
    import fsspec

    path = scratch.new_path()
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS, sock_read=_SILENT_SECONDS)
    as_stored = {"headers": {"Accept-Encoding": "identity"}, "auto_decompress": False}
    fsspec.filesystem("http", timeout=timeout, **as_stored).get_file(url, path)
    return File(public(url), urllib.parse.unquote(urllib.parse.urlsplit(url).path), Path(path).stat().st_size, path)


def _in_store(url: str) -> tuple[list[File], bool]:
    import fsspec

    store, root = fsspec.url_to_fs(url)
    is_folder = not _PATTERN.search(root) and store.isdir(root)
    found = store.find(root, detail=True) if is_folder else store.glob(root, detail=True)
    files = [
        File(public(store.unstrip_protocol(path)), path, found[path]["size"], path, filesystem=store)
        for path in sorted(found, key=folder_order)
        if found[path]["type"] != "directory" and not (is_folder and is_hidden(path.removeprefix(root)))
    ]
    if not files:
        raise FileNotFoundError(url)
    return files, is_folder
