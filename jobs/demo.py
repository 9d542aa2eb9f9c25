"""Every job, on a generated corpus."""

from pathlib import Path
from typing import Any

import pyarrow.csv

from . import lexicon, runs, synthetic, winnow

NOTE = "Synthetic data: a generated corpus with planted differences. It says nothing about real people."
CORPUS = "synthetic.csv"


def run(output: runs.Folder, **how: Any) -> dict[str, lexicon.Result | winnow.Result]:
    """Write each job's run into a folder of its name, beside the corpus. `how` is passed on to each job."""
    corpus, output = synthetic.generate(), Path(output).expanduser()
    results: dict[str, lexicon.Result | winnow.Result] = {
        "lexicon": lexicon.run(corpus, "group", output=output / "lexicon", sweep=True, note=NOTE, **how),
        "winnow": winnow.run(corpus, "group", output=output / "winnow", note=NOTE, **how),
    }
    if not Path(output, CORPUS).exists():
        pyarrow.csv.write_csv(corpus, Path(output, CORPUS))
    return results
