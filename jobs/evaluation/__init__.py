"""Splits that keep authors apart, and scores that say how sure they are."""
