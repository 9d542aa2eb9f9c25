"""Files in, Arrow partitions out."""

from .errors import InputError

__all__ = ["InputError"]
