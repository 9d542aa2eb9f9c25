"""The GPU's side of word counting: CuPy folds the text by the shared rule, and cuDF splits and counts."""

from collections.abc import Callable

import cupy
import numpy as np
import pyarrow as pa

from . import words
from .buffers import contiguous
from .gpu_kernels import THREADS, kernel
from .sparse import Rows


def count(
    text: np.ndarray, offsets: np.ndarray, respell: Callable[[pa.Array], tuple[pa.Array, np.ndarray]]
) -> tuple[pa.Array, Rows]:
    """The sorted vocabulary and each document's counts. Only distinct words and counts leave the device."""
    import cudf
    import pylibcudf as plc
    from cudf.core.tokenize_vocabulary import TokenizeVocabulary

    n_documents, bounds = len(offsets) - 1, cupy.asarray(offsets)
    folded = cupy.empty(len(text), cupy.uint8)
    kinds = cupy.asarray(words.character_kinds())
    kernel("fold")[n_documents, THREADS](cupy.asarray(text), bounds, kinds, folded)
    children = [plc.Column.from_array(bounds.astype(cupy.int32))]
    cupy.cuda.get_current_stream().synchronize()
    column = plc.Column(plc.DataType(plc.TypeId.STRING), n_documents, plc.gpumemoryview(folded), None, 0, 0, children)

    documents = cudf.Series.from_pylibcudf(column)
    tokens = documents.str.tokenize(delimiter=" ")  # its index is the document
    if not len(tokens):
        empty = np.empty(0, np.int32)
        return pa.array([], pa.large_string()), Rows(np.zeros(len(offsets), np.int64), empty, empty)
    spellings = tokens.unique()
    vocabulary, numbers = respell(contiguous(spellings.to_arrow()))
    order = cudf.Series.from_arrow(vocabulary).argsort().to_cupy()
    vocabulary, numbers = vocabulary.take(order.get()), cupy.argsort(order)[cupy.asarray(numbers)]
    spelling = TokenizeVocabulary(spellings).tokenize(documents, delimiter=" ").list.leaves.to_cupy()
    pairs = tokens.index.values.astype(cupy.int64) * len(vocabulary) + numbers[spelling]
    sizes = cudf.DataFrame({"pair": pairs}).groupby("pair", sort=True).size()

    pairs = sizes.index.values
    indptr = cupy.searchsorted(pairs, cupy.arange(n_documents + 1, dtype=cupy.int64) * len(vocabulary))
    columns = (pairs % len(vocabulary)).astype(cupy.int32)
    return vocabulary, Rows(indptr, columns, sizes.to_cupy().astype(cupy.int32)).on_host()
