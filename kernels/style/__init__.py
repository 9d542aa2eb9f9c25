"""Stylometric features of authors, and the word lists behind them."""
