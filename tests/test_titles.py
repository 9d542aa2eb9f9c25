import csv
import io
import json
import re
import sys
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from sociolect.corpus import InputError
from sociolect.jobs import synthetic, titles
from sociolect.jobs.evaluation.partitions import agreement
from sociolect.kernels import TitleClusterer
from sociolect.kernels.style.spelling import as_array
from sociolect.kernels.titles import communities, reduced, scripts
from sociolect.kernels.titles.paper import paper_method
from sociolect.kernels.titles.terms import Terms


@pytest.fixture(scope="module")
def found():
    return synthetic.search_results().to_pandas()


@pytest.fixture(scope="module")
def clean(found):
    return titles.run(found.drop(columns="topic"))


def terms_of(texts, query="", **settings):
    terms = Terms.of(as_array(texts), as_array([""] * len(texts)), query, **settings)
    return [set(terms.stems.take(terms.titles[[row]].indices).to_pylist()) for row in range(len(texts))], terms.notes


def plain_paper(rows):
    def best(row, groups, own=None):
        products = {
            g: Fraction(sum(len(row & other) for other in members), len(members)) for g, members in groups.items()
        }
        most = max(products.values(), default=0)
        return (
            own
            if products.get(own) == most
            else min((g for g in products if products[g] == most and most), default=len(groups))
        )

    groups, homes = {}, []
    for row in rows:
        homes.append(best(row, groups))
        groups.setdefault(homes[-1], []).append(row)
    first_k = len(groups)
    while (moved := [best(row, groups, own) for row, own in zip(rows, homes, strict=True)]) != homes:
        homes = moved
        groups = {g: [row for row, own in zip(rows, homes, strict=True) if own == g] for g in set(homes)}
    return homes, first_k


@pytest.mark.parametrize("seed", range(12))
def test_the_papers_method_equals_a_loop_on_fractions(seed, backend, monkeypatch):
    monkeypatch.setattr("sociolect.kernels.titles.paper._PRODUCTS", 100)
    table = np.random.default_rng(seed).poisson(2 / (width := 8 + 8 * seed), (70, width))
    has_terms, result = table.any(axis=1), paper_method(sparse.csr_array(table), backend == "gpu")
    expected = plain_paper([set(np.flatnonzero(row)) for row in table[has_terms]])
    assert (result.groups[has_terms].tolist(), result.first_k, result.settled) == (*expected, True)
    assert (result.groups[~has_terms] == -1).all()


def test_csim_by_hand_and_adjusted_rand_by_scikit_learn():
    assert agreement(np.array([0, 0, 1, 2, 0, 1, 2]), np.array([0, 1, 1, 2, 0, 2, 2]))[1] == pytest.approx(0.4)
    assert agreement(np.arange(3), np.full(3, -1)).tolist() == [1, 1]
    truth, groups = np.random.default_rng(0).integers(4, size=(2, 200))
    groups = np.where(groups % 2, truth, groups - 1)
    alone = np.where(groups < 0, -1 - np.arange(200), groups)
    assert agreement(truth, groups)[0] == pytest.approx(adjusted_rand_score(truth, alone))


def test_louvain_finds_a_ring_of_cliques():
    graph = np.kron(np.eye(6), 1 - np.eye(5))
    for first in range(0, 30, 5):
        graph[first, first - 1] = graph[first - 1, first] = 1
    groups = communities.louvain(graph := sparse.csr_array(graph), np.random.default_rng(0))
    assert adjusted_rand_score(np.arange(30) // 5, groups) == 1
    assert communities.modularity(graph, groups) == pytest.approx(6 * (10 / 66 - (22 / 132) ** 2))


def test_terms_leave_out_the_query_and_stop_words():
    texts = ["The Jaguars' running speed", "Jaguar runs: official site 2 :)"]
    assert terms_of(texts, "jaguar")[0] == [{"run", "speed"}, {"run"}]
    assert {"the", "jaguar"} <= terms_of(texts, "jaguar", literal=True)[0][0]
    assert terms_of([f"Puma {word}" for word in "cat shoe cars dog hat map pen cup jar key".split()])[0][2] == {"car"}


@pytest.mark.parametrize(
    "texts",
    [
        ["Die Häuser und der Garten", "Das Haus mit dem Garten"],
        ["Les prix de l'eau dans la ville", "Eau et prix pour les villes"],
        ["Новые книги для детей", "Новая книга и дети"],
        ["الكتاب في المكتبة", "كِتَاب من المكتبه"],
    ],
)
def test_other_languages_have_their_own_stems_and_stop_words(texts):
    first, second = terms_of(texts)[0]
    assert (first, len(first) in (2, 3)) == (second, True)


def test_korean_morphemes():
    found, notes = terms_of(["차태현이 새 영화를 찍었다…美 개봉", "차태현의 영화는 재미있다"], "차태현")
    assert (found, notes) == ([{"영화", "찍", "美", "개봉"}, {"영화", "재미있"}], [])


def test_runs_of_characters_stand_in_for_morphemes(monkeypatch):
    monkeypatch.setattr(scripts, "has_kiwi", lambda: False)
    found, notes = terms_of(["영화를 새", "北京大学 iPhone手机", "ภาษาไทย"], "北京")
    assert found == [{"영화", "화를", "새"}, {"京大", "大学", "iphon", "手机"}, {"ภาษ", "าษา", "ษาไ", "าไท", "ไทย"}]
    assert notes == [scripts.NO_KIWI, scripts.BY_CHARACTERS]


def test_the_senses_are_found_ranked_and_named(found):
    result = titles.run(found, "topic")
    scores, ranking = result.summary["scores"], result.ranking.to_pandas()
    assert [(s["model"], s["metric"], s["unit"]) for s in scores[::2]] == [
        ("graph", "ari", "query"),
        ("paper", "ari", "query"),
    ]
    assert scores[0]["value"] == pytest.approx(adjusted_rand_score(found["topic"], result.groups["group"]))
    assert (scores[0]["value"] > 0.9, scores[0]["baseline"], scores[1]["baseline"] > 0.3) == (True, 0, True)
    assert (ranking["rows"].is_monotonic_decreasing, ranking["share"].sum()) == (True, pytest.approx(1))
    for name, topic in result.groups.to_pandas().groupby("name")["label"].agg(lambda own: own.mode()[0]).items():
        assert name.lower().split(", ")[0].replace("mercury", "").strip() in synthetic._SENSES[topic].lower()


def test_a_phrase_in_a_script_without_spaces():
    texts = [
        "苹果手机价格",
        "新款苹果手机价格表",
        "苹果手机价格下降",
        "苹果种植技术",
        "山东苹果种植技术大全",
        "苹果的种植技术",
    ]
    assert sorted(TitleClusterer(query="苹果").fit(texts).names_) == ["手机价格", "种植技术"]


@pytest.mark.parametrize("settings", [{}, {"clusters": 4}])
def test_the_order_of_the_rows_changes_nothing(found, settings):
    shuffled = found.sample(frac=1, random_state=0)
    first, second = (titles.run(rows, "topic", **settings) for rows in (found, shuffled))
    assert (
        first.groups.take(shuffled.index.to_numpy())
        .select(["group", "name"])
        .equals(second.groups.select(["group", "name"]))
    )
    assert first.summary["scores"][:2] == second.summary["scores"][:2]


def test_k_means_fits_on_a_sample_and_places_everyone(backend, monkeypatch):
    monkeypatch.setattr(reduced, "FITTED_ROWS", 200)
    rows = synthetic.search_results(600).to_pandas()
    model = TitleClusterer(4, query="mercury", backend=backend).fit(rows["title"], snippets=rows["snippet"])
    assert adjusted_rand_score(rows["topic"], model.labels_) > 0.9


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"clusters": 50}, {"method": "paper"}])
@pytest.mark.parametrize("texts", [[""], ["the", "!!"], ["one"], ["red car", "red bus"], ["same old story"] * 30])
def test_lists_with_little_to_go_on(texts, settings, tmp_path):
    result = titles.run(pd.DataFrame({"title": texts}), output=tmp_path / "run", **settings)
    assert sum(result.ranking["rows"].to_pylist()) == len(result.groups) == len(texts)


def test_near_duplicates_fold_and_no_row_is_lost():
    story = "Giant panda cub born in Berlin zoo overnight"
    rows = [
        story,
        story.upper() + "!",
        f"{story} - Daily News",
        f"Video: {story}",
        "Panda cub named",
        "",
        "Lonely unrelated words",
    ]
    rows += ["Camel - Wikipedia, the free encyclopedia", "Camel (band) - Wikipedia, the free encyclopedia", "left out"]
    frame = pd.DataFrame({"title": rows, "keep": [1] * 9 + [0]})
    groups = titles.run(frame, where={"keep": 1}).groups.to_pydict()
    assert (groups["title"], groups["entry"]) == (rows, [1, 1, 1, 1, 5, 6, 7, 8, 9, None])
    assert (groups["copies"][:5], groups["group"]) == ([4, 4, 4, 4, 1], [1] * 5 + [0, 0, 2, 2, None])
    assert groups["name"][5] == "other"


def test_queries_are_grouped_apart_on_any_workers(found, monkeypatch):
    monkeypatch.setattr(titles, "_TASK_ROWS", 50)
    second = synthetic.search_results(60, seed=1).to_pandas().assign(query="Hg")
    second.loc[::3, "topic"] = ""
    alone = [titles.run(rows, "topic") for rows in (found, second)]
    both = titles.run(pd.concat([found, second]).sort_index(kind="stable"), "topic", workers=1)
    assert both.ranking.to_pylist() == alone[0].ranking.to_pylist() + alone[1].ranking.to_pylist()
    assert both.summary["scores"][0]["value"] == np.mean([own.summary["scores"][0]["value"] for own in alone])


def records(rows, **names):
    return rows[["title", "snippet", "url"]].rename(columns=names).to_dict("records")


def as_feed(rows, item, whole):
    return whole.format("".join(item.format(**row) for row in records(rows)))


SEARCH = 'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"'
EXPORTS = {
    "excel.csv": lambda rows: (
        "Results;;;\n\n" + rows.drop(columns="topic").rename(columns=str.title).to_csv(sep=";", index=False)
    ),
    "google.json": lambda rows: json.dumps(
        {"queries": {"request": [{"title": "Search", "searchTerms": "mercury"}]}, "items": records(rows, url="link")}
    ),
    "serp.json": lambda rows: json.dumps(
        {"search_parameters": {"q": "mercury"}, "ads": records(rows) * 2, "organic_results": records(rows, url="link")}
    ),
    "bing.json": lambda rows: json.dumps(
        {"queryContext": {"originalQuery": "mercury"}, "webPages": {"value": records(rows, title="name")}}
    ).replace("Mercury", "<b>Mercury</b>"),
    "pages.jsonl": lambda rows: "\n".join(
        json.dumps({"query": "mercury", "results": records(page, snippet="content")}) for page in (rows[:50], rows[50:])
    ),
    "rows.jsonl": lambda rows: "\n".join(
        json.dumps(row | {"q": "mercury", "sitelinks": [{"title": "About"}]}) for row in records(rows)
    ),
    "feed.xml": lambda rows: as_feed(
        rows,
        "<item><title>{title}</title><link>{url}</link><description>&lt;p&gt;{snippet}&lt;/p&gt;</description></item>",
        f'<rss version="2.0" {SEARCH}><channel><opensearch:Query searchTerms="mercury"/>{{}}</channel></rss>',
    ),
    "feed.atom": lambda rows: as_feed(
        rows,
        '<entry><title>{title}</title><link href="{url}"/><summary>{snippet}</summary></entry>',
        f'<feed xmlns="http://www.w3.org/2005/Atom" {SEARCH}><opensearch:Query searchTerms="mercury"/>{{}}</feed>',
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
@pytest.mark.parametrize("piped", [False, True])
def test_each_export_gives_the_clean_result(found, clean, tmp_path, monkeypatch, name, piped):
    (tmp_path / name).write_text(EXPORTS[name](found))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO((tmp_path / name).read_bytes())))
    assert titles.run("-" if piped else tmp_path / name).groups.equals(clean.groups)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.txt", "\r\n\r\n".join),
        ("a.txt", lambda lines: "\n".join(["Title", *lines])),
        ("a.json", json.dumps),
        ("a.csv", "\n".join),
    ],
)
def test_bare_titles(tmp_path, name, write):
    lines = [
        "Red car" if name != "a.txt" else "Name, rank and number",
        'The "red" bus',
        "[Video] blue whale",
        "Blue whale, again",
    ]
    (tmp_path / name).write_text(write(lines))
    assert titles.run(tmp_path / name).groups["title"].to_pylist() == lines


ADS, TWO = [{"title": "Buy now"}] * 3, [{"title": None, "url": "u", "sitelinks": [{"title": "About"}]}, {"title": "B"}]


@pytest.mark.parametrize(
    "responses",
    [
        [[{"searchQuery": {"term": "q"}, "organicResults": TWO, "paidResults": ADS}]],
        [{"name": "export", "query": "q", "menu_links": ADS, "other_things": ADS, "news_results": TWO}],
        [{"search_parameters": {"q": "none"}, "error": "no results"}, {"query": "q", "results": TWO}],
        [{"q": "q", "hits": {"hits": [{"_source": row} for row in TWO]}}],
        [{"query": "q", "message": {"items": [{"title": [row["title"] or ""]} for row in TWO]}}],
        [[row | {"query": "q"} for row in TWO]],
        [{"title": ["", "B"], "query": ["q", "q"]}],
    ],
)
def test_the_results_are_told_from_what_else_a_response_holds(tmp_path, responses):
    (tmp_path / "a.json").write_text("\n".join(map(json.dumps, responses)))
    groups = titles.run(tmp_path / "a.json").groups.to_pydict()
    assert (groups["title"], groups["query"]) == (["", "B"], ["q", "q"])


def test_a_feeds_paragraphs_stay_apart(tmp_path):
    summary = "<![CDATA[<style>p {}</style><p>Big <i>c</i>at</p><p>Wild</p>]]>"
    (tmp_path / "a.rss").write_text(f"<rss><channel><item><description>{summary}</description></item></channel></rss>")
    assert titles.run(tmp_path / "a.rss").groups["snippet"].to_pylist() == ["Big cat Wild"]


def test_copies_of_one_story_are_a_group_and_different_stories_are_not_copies():
    story, match = "Drug maker says vaccine trial results are safe", "Premier League match report and highlights - "
    others = [story.replace("safe", "not safe"), f"{match}Leeds v Everton", f"{match}Arsenal v Chelsea"]
    model = TitleClusterer().fit([story] * 30 + others)
    assert (len(set(model.entries_)), set(model.labels_[:30])) == (4, {0})


def test_titles_stay_text_and_only_web_addresses_are_links(tmp_path):
    urls = ['https://example.org/?a=1&b="><i>', "javascript:alert(1)", " HTTP://example.org/x", "data:text/html,x"]
    rows = pd.DataFrame(
        {"title": ["<script>red()</script>", "=red(1)", "red\rline", "<i>red"], "url": urls, "query": "<u>"}
    )
    titles.run(rows, output=tmp_path / "run")
    page = (tmp_path / "run" / "report.html").read_text()
    assert not re.search("<script>|<i>|<u>|javascript:", page)
    assert Counter(link[:4].lower() for link in re.findall('href="([^"]*)"', page)) == {"http": 2}
    with (tmp_path / "run" / "groups.csv").open(newline="") as file:
        assert [row["title"] for row in csv.DictReader(file)][1:3] == ["'=red(1)", "red\rline"]


@pytest.mark.parametrize(
    ("name", "content", "settings", "message"),
    [
        ("a.txt", "\n", {}, "no titles"),
        ("a.json", '{"query": "x", "results": []}', {}, "no titles"),
        ("a.json", '{"puma": [{"title": "a"}], "lynx": [{"title": "b"}]}', {}, "the lists 'puma', 'lynx'"),
        ("a.rss", "<rss><channel><item><title>Cut", {}, "cut short"),
        ("a.csv", "title,url\na,b\n", {"snippet": "text2"}, "no column 'text2'"),
        ("a.csv", "title,kind\na,\nb,\n", {"label": "kind"}, "Fewer than two"),
        ("a.csv", "title\na\n", {"method": "paper", "clusters": 3}, "does not go with"),
    ],
)
def test_a_mistake_is_named(tmp_path, name, content, settings, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        titles.run(tmp_path / name, **settings)


@pytest.mark.parametrize("rank", [3, 40])
def test_the_spectral_points_and_their_k_means_are_the_standard_ones(rank):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(300, rank)) * 0.8 ** np.arange(rank) @ rng.normal(size=(rank, 60))).astype(np.float32)
    points, (left, sizes, _) = reduced.spectral_points(sparse.csr_array(matrix), 5, rng), np.linalg.svd(matrix, False)
    exact = (left * sizes)[:, : min(rank, 5)]
    np.testing.assert_allclose(np.abs(points[:, ::-1]), np.abs(exact), atol=0.01)
    theirs = KMeans(4, init=points[:4], n_init=1, tol=0, max_iter=15).fit(points)
    np.testing.assert_allclose(reduced.lloyd(points, points[:4])[0], theirs.cluster_centers_, atol=1e-4)
