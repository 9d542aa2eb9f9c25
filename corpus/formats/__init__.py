"""One reader for each format. Its `pieces(files, request, scratch)` says how tasks will read them."""
