import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from sociolect.corpus import InputError
from sociolect.jobs import colors, convert, inspect, predict, synthetic
from sociolect.jobs.colors_sample import Sample

FIELDS = ["background", "text", "link", "fill", "border"]
QUICK = {"models": [], "folds": 3}


@pytest.fixture(scope="module")
def profiles():
    return synthetic.profiles(600, seed=1).to_pandas()


@pytest.fixture(scope="module")
def studied(profiles, tmp_path_factory):
    folder = tmp_path_factory.mktemp("colors") / "run"
    return colors.run(profiles, "group", output=folder), folder


@pytest.fixture(scope="module")
def clean(profiles):
    return colors.run(profiles, "group", **QUICK)


def first_score(result, model, split="folds"):
    return next(s for s in result.summary["scores"] if (s["model"], s["split"]) == (model, split))


def test_the_headline_and_each_models_default_come_first(studied):
    result, rows = studied[0], studied[0].assignments.to_pandas()
    headline = result.summary["scores"][0]
    assert (headline["model"], headline["variant"], headline["n"]) == (
        "boost",
        "T1, unbalanced, 5 colours, perceptual",
        600,
    )
    assert headline["value"] == (rows["label"].astype(str) == rows["predicted"].astype(str)).mean()
    assert headline["low"] > headline["baseline"]
    assert np.trace(result.model.confusion["document"]) / 600 == headline["value"]
    for model in ("nb", "tree", "pnn", "nbtree", "specht"):
        assert first_score(result, model)["variant"] == "T1, unbalanced, 5 colours, quantised"
    assert {score["metric"] for score in result.summary["scores"]} == {"accuracy", "precision", "recall", "f_score"}


def test_a_score_can_be_rebuilt_from_the_assignments(studied):
    rows, right = studied[0].assignments.to_pandas(), 0
    ranks, labels = rows[[f"rank_{field}" for field in FIELDS]], rows["label"].astype(str)
    for fold in range(1, 11):
        held = rows["fold"] == fold
        right += (GaussianNB().fit(ranks[~held], labels[~held]).predict(ranks[held]) == labels[held]).sum()
    assert first_score(studied[0], "nb")["value"] == right / 600


def test_the_tables_count_what_the_input_holds(studied, profiles):
    result = studied[0]
    is_default = (profiles[synthetic.COLOR_COLUMNS] == "C0DEED 333333 0084B4 DDEEF6 C0DEED".split()).all(axis=1)
    defaults = profiles["group"][is_default].value_counts().to_dict()
    assert result.summary["designs"]["default"] == defaults
    first = result.palettes.to_pylist()[0]
    assert (first["color_link"], first["design"], first["count_sailor"]) == ("#0084B4", "default", defaults["sailor"])
    assert set(result.colors.to_pandas().groupby("field")["count_sailor"].sum()) == {300}


def test_palette_folds_expose_a_score_that_is_only_remembered():
    rng = np.random.default_rng(0)
    palette = rng.integers(200, size=3000)
    links, groups = np.array([f"{c:06X}" for c in rng.integers(1 << 24, size=200)]), rng.integers(2, size=200)
    result = colors.run(
        pd.DataFrame({"link_color": links[palette], "group": groups[palette]}), "group", models="lookup"
    )
    for model in ("boost", "lookup"):
        assert first_score(result, model)["value"] > 0.97
        assert first_score(result, model, "palette-folds")["low"] < 0.55
    rows = result.assignments.to_pandas()
    assert rows.groupby("rgb_link")["palette_fold"].nunique().max() == 1


def test_no_author_or_palette_is_on_both_sides(profiles, monkeypatch):
    seen, sides = [], Sample.sides

    def spy(sample, split, subset, balanced, fold):
        training, held = sides(sample, split, subset, balanced, fold)
        apart = [sample.authors, sample.palettes] if split == "palette-folds" else [sample.authors]
        seen.append(any(set(own[training]) & set(own[held]) for own in apart))
        return training, held

    monkeypatch.setattr(Sample, "sides", spy)
    cells = colors.run(profiles.assign(author=np.arange(600) % 20), "group", **QUICK).scores.to_pandas()
    assert (len(seen) > 30, any(seen)) == (True, False)
    assert cells.query("split == 'palette-folds'")["training_rows"].min() > 150


def test_balancing_keeps_what_is_balanced_and_names_a_class_that_is_too_rare(profiles):
    cells = colors.run(profiles.assign(group=np.arange(600) % 20), "group", **QUICK).scores.to_pandas()
    assert cells.query("subset == 'T1' and balanced")["scored_rows"].tolist() == [600]
    notes = colors.run(profiles.assign(group=["rare"] * 4 + ["usual"] * 596), "group", **QUICK).summary["input"][
        "notes"
    ]
    assert "T1 is too small to balance: 'rare' has 4 of its rows. See --where." in notes


def test_the_sweep_is_the_papers_whole_grid(profiles):
    cells = colors.run(profiles, "group", sweep=True, models=["nb"], folds=2).scores.to_pandas()
    whole = cells.query("model == 'nb' and split == 'folds' and training_share == 1")
    assert len(whole) == len(whole.drop_duplicates(["subset", "balanced", "colors", "encoding"])) == 4 * 2 * 5 * 2
    assert set(whole.query("balanced")["accuracy_baseline"]) == {0.5}
    curve = cells.query("model == 'nb' and subset == 'T3' and balanced and colors == 2 and encoding == 'quantised'")
    assert curve["training_rows"].nunique() == 5


def test_row_order_partitions_and_workers_change_nothing(profiles, clean, small_partitions, backend):
    for shuffled, how in ((profiles.sample(frac=1, random_state=0), {"backend": backend}), (profiles, {"workers": 1})):
        assert colors.run(shuffled, "group", **QUICK, **how).summary["scores"] == clean.summary["scores"]


def as_excel_saves(frame):
    return frame.map(lambda cell: int(cell) if cell.isdigit() else cell)


def as_tweets(frame, path):
    users = frame.rename(columns={"author": "id_str"}).to_dict("records")
    path.write_text("\n".join(json.dumps({"text": "", "user": user}) for user in users))


SAVED = {
    "excel.csv": lambda frame, path: path.write_text("Profiles;;\n\n" + as_excel_saves(frame).to_csv(sep=";") + ";;\n"),
    "excel.xlsx": lambda frame, path: as_excel_saves(frame).to_excel(path, index=False),
    "camel.json": lambda frame, path: frame.rename(columns=lambda n: n.title().replace("_", "")).to_json(
        path, orient="records"
    ),
    "tweets.jsonl": as_tweets,
    "reversed.parquet": lambda frame, path: frame.iloc[:, ::-1].to_parquet(path),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(name, profiles, clean, tmp_path):
    SAVED[name](profiles, tmp_path / name)
    assert colors.run(tmp_path / name, "group", **QUICK).scores.equals(clean.scores)


def test_columns_by_name_or_by_number(profiles, clean, tmp_path):
    profiles.to_csv(tmp_path / "bare.csv", header=False, index=False)
    assert colors.run(tmp_path / "bare.csv", "2", author="1", colors=range(3, 8), **QUICK).scores.equals(clean.scores)
    assert list(colors.run(profiles, "group", colors=["link", "text"], **QUICK).model.colors) == ["link", "text"]
    hats = profiles.rename(columns={"profile_link_color": "Hat"})
    result = colors.run(hats, "group", colors="hat", output=tmp_path / "run", **QUICK)
    assert (result.model.colors, list(result.summary["subsets"])) == ({"hat": "Hat"}, ["T1"])


def test_what_excel_destroyed_is_missing_and_its_row_stays(tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ("group", "link_color"),
        *zip("ab" * 15, [1300, 1300, 1.1e17, "2-Feb-45", None, *["#fff"] * 25], strict=True),
    ]:
        book.active.append(row)
    book.active["B3"].number_format = "0.00E+00"
    book.save(tmp_path / "book.xlsx")
    result = colors.run(tmp_path / "book.xlsx", "group")
    counts = {"columns": ["link_color"], "read": 26, "restored": 1, "empty": 1, "unreadable": 3}
    assert (result.summary["input"]["colors"]["link"], result.summary["scores"][0]["n"]) == (counts, 30)
    assert result.assignments["rgb_link"].to_pylist()[:6] == [0x001300, None, None, None, None, 0xFFFFFF]
    convert.run(tmp_path / "book.xlsx", tmp_path / "corpus")
    assert colors.run(tmp_path / "corpus", "group", **QUICK).summary["input"]["colors"]["link"] == counts


@pytest.mark.parametrize("is_blank", [False, True])
def test_a_colour_that_one_file_lacks_cannot_give_the_label_away(profiles, tmp_path, is_blank):
    profiles[:300].to_csv(tmp_path / "a.csv")
    second = profiles[300:].drop(columns="profile_text_color")
    (second.assign(profile_text_color="") if is_blank else second).to_csv(tmp_path / "b.csv")
    result = colors.run(tmp_path, "file", **QUICK)
    assert "text" not in result.model.colors
    assert "'text'" in result.summary["input"]["notes"][0]
    assert result.summary["scores"][0]["value"] < 0.6


def test_profiles_without_a_text_can_be_inspected_and_converted(profiles, clean, tmp_path):
    assert inspect.run(profiles, label="group")["classes_read"]["sailor"]["documents"] == 300
    convert.run(profiles, tmp_path / "corpus")
    assert colors.run(tmp_path / "corpus", "group", **QUICK).scores.equals(clean.scores)


def test_a_test_corpus_is_scored_by_the_saved_model(profiles, tmp_path):
    result = colors.run(profiles[:400], "group", test=profiles[400:], output=tmp_path / "run", models="nbtree")
    assert {(s["split"], s["n"]) for s in result.summary["scores"] if not s["balanced"]} == {("test", 200)}
    renamed = profiles[400:].rename(columns=dict(zip(synthetic.COLOR_COLUMNS, "abcde", strict=True)))
    for again in (
        predict.run(tmp_path / "run", profiles[400:]),
        predict.run(tmp_path / "run", renamed, colors=list("abcde")),
    ):
        assert again.assignments["probability_sailor"].equals(result.assignments["probability_sailor"][400:])


def test_a_model_of_format_1_still_predicts_and_a_damaged_one_is_refused(tmp_path):
    folder = Path(__file__).parent / "fixtures" / "format-1" / "colors"
    rows = pd.DataFrame({"link_color": ["33AA33", "2255DD"], "sidebar_color": ["0", "0"]})
    found = predict.run(folder, rows).assignments["probability_sailor"].to_pylist()
    assert found == pytest.approx([0.5131011, 0.5412924], abs=1e-6)
    saved = json.loads((folder / "model.json").read_text())
    saved["boosted"]["splits"][0][0][0] = 999
    (tmp_path / "model.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="damaged"):
        predict.run(tmp_path, rows)


def test_the_report_shows_names_as_text(profiles, tmp_path):
    odd = profiles.replace({"sailor": "<script>x"}).rename(columns={"profile_link_color": "<i>"})
    colors.run(odd, "group", colors=["<i>", "background"], output=tmp_path / "run", **QUICK)
    page = (tmp_path / "run" / "report.html").read_text()
    assert ("<script>" in page, "<i>" in page, "&lt;script&gt;x" in page) == (False, False, True)


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda frame: frame[["author", "group"]], {}, "no colour column"),
        (lambda frame: frame, {"colors": "profile_link_colr"}, "no column 'profile_link_colr'"),
        (lambda frame: frame.assign(profile_link_color="green"), {}, "'profile_link_color' is not colours.*'green'"),
        (lambda frame: frame.assign(profile_link_color=""), {"colors": "link"}, "No row in use has a colour"),
        (lambda frame: frame, {"label": "profile_link_color"}, "cannot also be the label"),
        (lambda frame: frame, {"bits": 9}, "--bits"),
        (lambda frame: frame, {"models": "svm"}, "--models"),
        (lambda frame: frame, {"colors": ["link", "Link"]}, "each once"),
    ],
)
def test_a_mistake_is_named(profiles, change, settings, message):
    with pytest.raises(InputError, match=message):
        colors.run(change(profiles), **{"label": "group"} | settings)
