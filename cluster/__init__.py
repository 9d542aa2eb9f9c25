"""Dask: where work runs, and the maps and reductions over a corpus's partitions."""
