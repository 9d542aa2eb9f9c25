"""Which encoding a file is in."""

from .errors import InputError


def detect(raw: bytes, name: str) -> str:
    """Judged on every byte, since the first one that is not ASCII may come late."""
    import chardet

    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(raw, max_bytes=len(raw) + 1, prefer_superset=True, encoding_era=era)["encoding"]
    if encoding is None:
        raise InputError(f"{name} does not hold text. If it does, name its encoding with --encoding.")
    return encoding.lower()
