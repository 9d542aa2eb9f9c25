"""Grouping short texts: their terms, three methods, near-duplicates and names."""
