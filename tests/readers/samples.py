"""One small corpus, which every format must give back."""

from sociolect.corpus.columns import Request
from sociolect.corpus.pieces import read_all
from sociolect.corpus.sources import open_corpus

ROWS = [
    ["author", "group", "text"],
    ["007", "a", 'Très "déjà vu", n’est-ce pas;\nà côté de l’église où il était'],
    ["1.10", "b", "NA"],
    ["1.1", "b", "007"],
    ["1.1", "b", "null"],
]
EXPECTED = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
ARABIC = "صباح الخير يا أصدقائي، كيف حالكم اليوم؟ أتمنى لكم يوما سعيدا مليئا بالنجاح والتوفيق"


def read(source, *others, **request):
    """Every row, as the readers give it to a job."""
    return read_table(source, *others, **request).to_pylist()


def read_table(source, *others, **request):
    with open_corpus(source, Request(others=others, **request)) as pieces:
        return read_all(pieces)


def column(source, name="text", **request):
    return read_table(source, everything=True, **request)[name].to_pylist()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path
