"""One function for each command. Its parameters are those of the job's `run`, so it passes on `locals()`."""

import importlib
import json
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from ...corpus import InputError
from ..options import (
    COLOR_MODELS,
    DEFAULT_HOLDOUT,
    SELECTORS,
    STYLE_MODELS,
    AuditOptions,
    ColorsOptions,
    LexiconOptions,
    NgramsOptions,
    StylometryOptions,
    WinnowOptions,
)
from . import display
from . import parameters as p
from .parameters import option
from .startup import load_lightly

app = typer.Typer(
    help="Find what sets groups of authors apart, and how far the finding holds. Start with: sociolect demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _run(job: str, given: dict[str, Any]) -> Any:
    load_lightly()
    unshown = {} if job in ("inspect", "convert") else {"gather": False}
    with display.progress() as progress:
        return importlib.import_module(f"..{job}", __package__).run(**given, **unshown, progress=progress)


@app.command()
def demo(
    output: p.Output = Path("demo"),
    overwrite: p.Overwrite = False,
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Run every job on a synthetic corpus with planted differences."""
    results = _run("demo", p.job_arguments(locals()))
    for name, result in results.items():
        getattr(display, name)(result, output / name)


@app.command()
def inspect(
    inputs: p.Inputs,
    label: Annotated[str | None, option("Input", p.LABEL_HELP, metavar="COLUMN")] = None,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    keep_duplicates: p.KeepDuplicates = False,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    as_json: p.AsJson = False,
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Show what a corpus holds, and what a job would drop and why."""
    given = p.job_arguments(locals())
    del given["as_json"]
    found = _run("inspect", given)
    if as_json:
        print(json.dumps(found, indent=1))
    else:
        display.inspection(found)


@app.command()
def convert(
    inputs: p.Inputs,
    output: Annotated[Path, option("Output", "A folder for Parquet, or a file that ends in .arff.", "--output", "-o")],
    overwrite: p.Overwrite = False,
    label: Annotated[str | None, option("Input", "A column to check for; ARFF's class.", metavar="COLUMN")] = None,
    text: p.Text = None,
    author: p.Author = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Save a corpus as a Parquet data set grouped by author, for quick reruns, or as ARFF for WEKA."""
    written = _run("convert", p.job_arguments(locals()))
    display.conversion(written, output)


@app.command(epilog="Example: sociolect lexicon blogs.zip --label gender -o run/")
def lexicon(
    inputs: p.Inputs,
    label: p.Label,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    keep_duplicates: p.KeepDuplicates = False,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    min_count: Annotated[int, option("Lists", "Uses by its class that a word needs.")] = LexiconOptions.min_count,
    ratio: Annotated[float, option("Lists", "Its class's rate over the rest's.")] = LexiconOptions.ratio,
    raw_counts: Annotated[bool, option("Lists", "Compare counts, not rates.", "--raw-counts")] = False,
    min_authors: Annotated[int, option("Lists", "Authors in its class who use it.")] = LexiconOptions.min_authors,
    lists: Annotated[str | None, option("Lists", "Use only these classes' lists.", metavar="A,B")] = None,
    sweep: Annotated[bool, option("Lists", "Also score five ratios, each list alone and together.", "--sweep")] = False,
    holdout: Annotated[
        float | None,
        option(
            "Clusters",
            "The share of authors to cluster and score; 0 scores nothing.",
            show_default=str(DEFAULT_HOLDOUT),
        ),
    ] = None,
    test: Annotated[
        str | None, option("Clusters", "Cluster and score this labelled corpus instead.", metavar="INPUT")
    ] = None,
    target: Annotated[
        str | None, option("Clusters", "Cluster this unlabelled corpus instead.", metavar="INPUT")
    ] = None,
    features: Annotated[
        str, option("Clusters", "lists, pos for parts of speech, or single tags such as DT.", metavar="A,B")
    ] = "lists",
    cfs: Annotated[bool, option("Clusters", "Cluster only on the features that CFS selects.", "--cfs")] = False,
    clusters: Annotated[int | None, option("Clusters", "How many.", show_default="by cross-validation")] = None,
    max_clusters: Annotated[int, option("Clusters", "The most that are tried.")] = LexiconOptions.max_clusters,
    cv_sample: Annotated[int, option("Clusters", "Rows to cross-validate on; 0 is all.")] = LexiconOptions.cv_sample,
    smoothing: Annotated[
        float, option("Clusters", "Average words added to each row to steady short ones; the paper has 0.")
    ] = LexiconOptions.smoothing,
    seed: Annotated[int, option("Clusters", "Fixes the split and the random starts.")] = LexiconOptions.seed,
    output: p.Output = Path("sociolect-lexicon"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """List each class's distinguishing words, and cluster unseen authors by them with EM."""
    result = _run("lexicon", p.job_arguments(locals()))
    display.lexicon(result, output)


@app.command(epilog="Example: sociolect winnow tweets.csv --label gender -o run/")
def winnow(
    inputs: p.OptionalInputs = None,
    label: Annotated[str | None, option("Input", p.LABEL_HELP, metavar="COLUMN")] = None,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    keep_duplicates: p.KeepDuplicates = False,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    ngrams: Annotated[str | None, option("Features", "Your own longer n-grams, one to a line.", metavar="FILE")] = None,
    long_ngrams: Annotated[int, option("Features", "Otherwise, how many to choose.")] = WinnowOptions.long_ngrams,
    alphabet: Annotated[
        Literal["auto", "ascii", "learned"], option("Features", "auto learns one for other scripts.")
    ] = "auto",
    select: Annotated[int, option("Features", "How many to select; 0 skips this.")] = WinnowOptions.select,
    selector: Annotated[str, option("Features", f"{', '.join(SELECTORS)}.", metavar="NAME")] = WinnowOptions.selector,
    alpha: Annotated[str | None, option("Learning", "Promotions to try.", metavar="A,B")] = None,
    beta: Annotated[str | None, option("Learning", "Demotions to try.", metavar="A,B")] = None,
    margin: Annotated[str | None, option("Learning", "Margins to try.", metavar="A,B")] = None,
    grid: Annotated[int, option("Learning", "Otherwise, how many alphas and betas to try.")] = WinnowOptions.grid,
    tune_rows: Annotated[int | None, option("Learning", "Rows to tune on.", show_default="up to 40,000")] = None,
    holdout: Annotated[
        float | None, option("Learning", "The share of authors to score.", show_default=str(DEFAULT_HOLDOUT))
    ] = None,
    test: Annotated[str | None, option("Learning", "Score this labelled corpus instead.", metavar="INPUT")] = None,
    seed: Annotated[int, option("Learning", "Fixes the split and the shuffle.")] = WinnowOptions.seed,
    stream: Annotated[
        bool, option("Stream", "Answer and learn from JSON Lines on standard input.", "--stream")
    ] = False,
    resume: Annotated[Path | None, option("Stream", "Start from this run's model.", metavar="RUN_DIR")] = None,
    output: Annotated[
        Path | None,
        option(
            "Output",
            "The folder to write.",
            "--output",
            "-o",
            metavar="DIR",
            show_default="sociolect-winnow; none for a stream",
        ),
    ] = None,
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Learn each class's characters and n-grams with Winnow, from a corpus or a live stream."""
    given = p.job_arguments(locals())
    if given.pop("stream"):
        return _run_stream(given)
    if given.pop("resume") or not inputs:
        raise InputError("Give an INPUT to study, or --stream to read standard input. Only a stream can --resume.")
    given["output"] = output or Path("sociolect-winnow")
    result = _run("winnow", given)
    display.winnow(result, given["output"])


def _run_stream(given: dict[str, Any]) -> None:
    if given.pop("inputs") not in (None, [], ["-"]):
        raise InputError("--stream reads standard input. To start from a corpus, study it first and --resume that run.")
    unused = [name for name in ("test", "workers", "scheduler") if given.pop(name) is not None]
    if given.pop("backend") == "gpu" or unused:
        raise InputError(f"--{(unused or ['backend gpu'])[0]} does not apply to --stream.")
    from .. import winnow_stream as job

    display.show_notices()
    display.stream(job.run(sys.stdin.buffer, sys.stdout, **given), given["output"])  # type: ignore[arg-type]


@app.command(epilog="Example: sociolect colors profiles.csv --label gender -o run/")
def colors(
    inputs: p.Inputs,
    label: p.Label,
    colors: p.Colors = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    bits: Annotated[int, option("Colours", "Kept of each channel, from 1 to 8.")] = ColorsOptions.bits,
    rounding: Annotated[
        Literal["nearest", "truncate"], option("Colours", "To the nearest level, or keep the top bits.")
    ] = "nearest",
    models: Annotated[str, option("Experiment", "Scored beside boost.", metavar="A,B")] = ",".join(COLOR_MODELS),
    sweep: Annotated[bool, option("Experiment", "Every model on the paper's whole grid.", "--sweep")] = False,
    folds: Annotated[int, option("Experiment", "For cross-validation.")] = ColorsOptions.folds,
    test: Annotated[str | None, option("Experiment", "Score this labelled corpus instead.", metavar="INPUT")] = None,
    seed: Annotated[int, option("Experiment", "Fixes the folds and the shuffle.")] = ColorsOptions.seed,
    output: p.Output = Path("sociolect-colors"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Show each class's profile colours, and how well they tell the classes apart."""
    result = _run("colors", p.job_arguments(locals()))
    display.colors(result, output)


@app.command(epilog="Example: sociolect stylometry tweets.csv --label gender -o run/")
def stylometry(
    inputs: p.Inputs,
    label: p.Label,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    keep_duplicates: p.KeepDuplicates = False,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    language: Annotated[str, option("Features", "auto, en, ar, en,ar or other.", metavar="CODE")] = "auto",
    dictionary: Annotated[Path | None, option("Features", "Your own lists: CSV or LIWC .dic.", metavar="FILE")] = None,
    treebank: Annotated[Path | None, option("Features", "Learn parts of speech from CoNLL-U.", metavar="FILE")] = None,
    utc_offset: Annotated[
        float | None, option("Features", "The zone for posting hours.", metavar="HOURS", show_default="as written")
    ] = None,
    models: Annotated[str, option("Models", "Or none, for the features alone.", metavar="A,B")] = ",".join(
        STYLE_MODELS
    ),
    folds: Annotated[int, option("Models", "For cross-validation.")] = StylometryOptions.folds,
    test: Annotated[str | None, option("Models", "Score this labelled corpus instead.", metavar="INPUT")] = None,
    svm_rows: Annotated[
        int, option("Models", "Authors that train the RBF SVM; 0 is all.")
    ] = StylometryOptions.svm_rows,
    balance: Annotated[bool, option("Models", "Train on equal numbers of each class.", "--balance")] = False,
    prevalence: Annotated[
        float | None, option("Models", "Give the precision for a class that is this rare.", metavar="SHARE")
    ] = None,
    seed: Annotated[int, option("Models", "Fixes the folds and the random starts.")] = StylometryOptions.seed,
    output: p.Output = Path("sociolect-stylometry"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Measure each author's style, in Arabic, English or any language, and how well it tells the classes apart."""
    result = _run("stylometry", p.job_arguments(locals()))
    display.stylometry(result, output)


@app.command(epilog="Example: sociolect titles results.json --query jaguar -o run/")
def titles(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT...", help="CSV, JSON, RSS, Atom or a title on each line. - is standard input."),
    ],
    query: Annotated[
        str, option("Input", "What was searched for, to be left out.", metavar="WORDS", show_default=False)
    ] = "",
    label: Annotated[str, option("Input", "True groups, to score against.", metavar="COLUMN", show_default=False)] = "",
    text: Annotated[str | None, option("Input", "The titles, if their name is unusual.", metavar="COLUMN")] = None,
    snippet: Annotated[str | None, option("Input", "The snippets likewise, or 'none'.", metavar="COLUMN")] = None,
    by: Annotated[
        str | None, option("Input", "The queries likewise, or 'none' for one list.", metavar="COLUMN")
    ] = None,
    where: p.Where = None,
    bins: p.Bins = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    method: Annotated[Literal["default", "paper"], option("Groups", "Whose groups are written.")] = "default",
    clusters: Annotated[int | None, option("Groups", "Make so many, by k-means.", metavar="K")] = None,
    literal: Annotated[bool, option("Groups", "Keep the query's words and stop words.", "--literal")] = False,
    seed: Annotated[int, option("Groups", "Fixes the random starts.")] = 0,
    output: p.Output = Path("sociolect-titles"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Sort search results or headlines into ranked, named groups."""
    result = _run("titles", p.job_arguments(locals()))
    display.titles(result, output)


@app.command(epilog="Example: sociolect ngrams tweets.csv --label gender -o run/")
def ngrams(
    inputs: p.Inputs,
    label: p.Label,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    keep_duplicates: p.KeepDuplicates = False,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    unit: Annotated[Literal["author", "document"], option("Features", "What the model learns from.")] = "author",
    words: p.Words = "1-2",
    chars: p.Chars = "3-5",
    lowercase: p.Lowercase = False,
    min_rows: p.MinRows = None,
    max_chars: p.MaxChars = None,
    cost: p.Cost = NgramsOptions.cost,
    folds: Annotated[int | None, option("Model", "For cross-validation.", show_default="10, or 5 if large")] = None,
    test: Annotated[str | None, option("Model", "Score this labelled corpus instead.", metavar="INPUT")] = None,
    seed: Annotated[int, option("Model", "Fixes the folds and the order of training.")] = NgramsOptions.seed,
    output: p.Output = Path("sociolect-ngrams"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Fit the most accurate model here: a linear SVM on word and character n-grams."""
    result = _run("ngrams", p.job_arguments(locals()))
    display.ngrams(result, output)


@app.command(epilog="Example: sociolect audit blogs.zip --label gender --confounder industry -o run/")
def audit(
    inputs: p.Inputs,
    label: p.Label,
    confounder: Annotated[
        str | None, option("Input", "A column whose values are held out in turn, such as a topic.", metavar="COLUMN")
    ] = None,
    text: p.Text = None,
    author: p.Author = None,
    where: p.Where = None,
    bins: p.Bins = None,
    max_per_author: p.MaxPerAuthor = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    words: p.Words = "1",
    chars: Annotated[
        str | None, option("Features", "Of character n-grams.", metavar="A-B", show_default="0, or 1-2 if unspaced")
    ] = None,
    lowercase: p.Lowercase = False,
    min_rows: p.MinRows = None,
    max_chars: p.MaxChars = None,
    cost: p.Cost = AuditOptions.cost,
    folds: Annotated[int | None, option("Model", "For cross-validation.")] = AuditOptions.folds,
    permutations: Annotated[
        int | None, option("Model", "Shuffles of the authors' labels.", show_default="99, or 19 if large")
    ] = None,
    seed: Annotated[int, option("Model", "Fixes the folds and the shuffles.")] = AuditOptions.seed,
    output: p.Output = Path("sociolect-audit"),
    overwrite: p.Overwrite = False,
    note: p.Note = "",
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Show how many points of a score are real, and name what gives the label away."""
    result = _run("audit", p.job_arguments(locals()))
    display.audit(result, output)


@app.command()
def predict(
    run_folder: Annotated[Path, typer.Argument(metavar="RUN_DIR", help="The folder of a finished run.")],
    inputs: p.Inputs,
    text: p.Text = None,
    author: p.Author = None,
    colors: p.Colors = None,
    encoding: p.Encoding = None,
    sheet: p.Sheet = None,
    output: p.Output = Path("sociolect-predict"),
    overwrite: p.Overwrite = False,
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Label a corpus with the model of a finished run."""
    result = _run("predict", p.job_arguments(locals()))
    display.prediction(result.summary, output)


@app.command(epilog="Example: sociolect run studies/papers.toml --data corpora/ -o papers/")
def run(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A TOML file with a table for each run.")],
    data: Annotated[
        Path | None, option("Input", "Where relative paths start.", metavar="DIR", show_default="the file's folder")
    ] = None,
    only: Annotated[str | None, option("Input", "Do only the runs with these names.", metavar="A,B")] = None,
    output: p.Output = Path("sociolect-study"),
    overwrite: p.Overwrite = False,
    backend: p.Backend = "auto",
    workers: p.Workers = None,
    scheduler: p.Scheduler = None,
) -> None:
    """Run several jobs and option grids over one reading of a corpus, and compare them."""
    result = _run("study", p.job_arguments(locals()))
    display.study(result.summary, output)


@app.command()
def doctor() -> None:
    """Show versions, GPUs and engines, and what to install."""
    from .. import doctor as job

    display.health(job.run())
