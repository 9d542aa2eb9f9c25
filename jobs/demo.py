"""Every job, on a generated corpus."""

from pathlib import Path
from typing import Any

import pyarrow.csv

from . import audit, colors, lexicon, ngrams, runs, stylometry, synthetic, titles, winnow

NOTE = "Synthetic data: a generated corpus with planted differences. It says nothing about real people."
_STUDY = f"""inputs = "synthetic.csv"
label = "group"
note = "{NOTE}"

[[run]]
job = "lexicon"
vary = {{ ratio = [1.4, 2.0] }}

[[run]]
job = "ngrams"
name = "words"
chars = 0
folds = 5
"""


def run(output: runs.Folder, **how: Any) -> dict[str, Any]:
    """Write each job's run into a folder of its name, beside the corpora. `how` is passed on to each job."""
    corpus, profiles, output = synthetic.generate(), synthetic.profiles(), Path(output).expanduser()
    found = synthetic.search_results()
    results = {
        "lexicon": lexicon.run(
            corpus, "group", output=output / "lexicon", sweep=True, max_clusters=4, note=NOTE, **how
        ),
        "winnow": winnow.run(corpus, "group", output=output / "winnow", note=NOTE, **how),
        "stylometry": stylometry.run(corpus, "group", output=output / "stylometry", note=NOTE, **how),
        "colors": colors.run(profiles, "group", output=output / "colors", note=NOTE, **how),
        "ngrams": ngrams.run(corpus, "group", output=output / "ngrams", folds=5, note=NOTE, **how),
        "audit": audit.run(corpus, "group", output=output / "audit", permutations=19, note=NOTE, **how),
        "titles": titles.run(found, "topic", output=output / "titles", note=NOTE, **how),
    }
    for name, table in (("synthetic.csv", corpus), ("profiles.csv", profiles), ("results.csv", found)):
        if not Path(output, name).exists():
            pyarrow.csv.write_csv(table, Path(output, name))
    if not (study := output / "study.toml").exists():
        study.write_text(_STUDY, "utf-8")
    return results
