"""talp-report --format html, as Chromium shows it. The reports' times are known on paper."""

import json

import pytest

from harness import MS
from mpi_runs import plan_program
from pages import check_page
from report_files import Report, amended, barrier, divided, rank, write_job, write_run

pytestmark = pytest.mark.shares_cpus

MARKUP = ["</script><script>document.title='taken'</script>", "<img src=x onerror=alert(1)>",
          "\"'></title></svg><b>&amp;", "%n%s <!--"]


def tree_run(path, paths):
    """Each path is the index of its parent, its name and its inclusive milliseconds."""
    return amended(write_run(path, barrier(2000, 1000)), regionTree=[
        {"id": order, "parent": parent, "name": name, "visitOrder": order, "numProcesses": 2,
         "numMeasurements": 2, "inclusiveTime": 2 * ms * MS, "maxInclusiveTime": ms * MS}
        for order, (parent, name, ms) in enumerate(paths)])


@pytest.fixture
def nested(tmp_path):
    return tree_run(tmp_path / "tree.json", [
        (-1, "read", 90), (-1, "step", 1800), (1, "halo", 300), (1, "solve", 1200),
        (3, "dot", 0.5), (3, "spmv", 900), (-1, "write", 100)])


def tiles(browser):
    return dict(browser.each(".tiles dt", "[it.textContent, it.nextSibling.textContent]"))


def visible_paths(browser):
    return " ".join(filter(None, browser.each(
        ".tree tbody tr", "it.checkVisibility() && it.cells[0].textContent")))


def bars(browser, chart="details[open] .bars"):
    """By name, where each part and the whisker begin and end, in percent of the axis."""
    return dict(browser.each(f"{chart} g", """[it.firstChild.textContent.split("\\n")[0],
        Object.fromEntries([...it.querySelectorAll("rect, line")].map(shape => {
            const axis = it.parentNode.getBoundingClientRect().width, box = shape.getBBox();
            return [shape.getAttribute("fill")?.slice(5, -1) ?? "whisker",
                    [box.x, box.x + box.width].map(x => Math.round(100 * x / axis))];
        }))]"""))


@pytest.mark.both_browsers
@pytest.mark.alone
def test_a_real_run_opens_with_its_findings(talp, openmpi, browser, show, tmp_path):
    steps = ["begin=step", "begin=solve", "work=20,500", "end=solve", "barrier", "end=step"]
    talp.measure([plan_program(talp, openmpi, api=True), *steps], tmp_path, openmpi.launcher(2))
    show(tmp_path / "report.json")
    assert browser.each("h2")[:3] == ["Verdict", "What to fix first", "Over time"]
    (finding,) = [text for text in browser.each(".findings li") if text.startswith("Blocked")]
    assert "rank 1 late" in finding and "MPI_Barrier" in finding and "to win" in finding
    assert visible_paths(browser) == "step solve"
    assert "MPI_Barrier" in browser.each(".sortable td:first-child")
    check_page(browser)


def test_a_healthy_run_has_no_findings(browser, show, tmp_path):
    show(write_job(tmp_path / "run.json", barrier(1000, 1000, after=10)))
    assert len(browser.each(".verdict.healthy")) == 1
    assert browser.each(".findings li") == []


def test_bars_and_efficiencies_are_drawn_to_scale(browser, show, tmp_path):
    # Ranks are dealt to the nodes in turn.
    show(write_run(tmp_path / "run.json", [
        rank(400, 1400, 0, 2, 200), rank(1600, 200, 1, 2, 200), rank(1000, 1000, 0, 2)]))
    assert list(bars(browser).items()) == [
        ("rank 0 on node 0 (n0)", {"useful": [0, 20], "serial": [20, 30], "mpi": [30, 100]}),
        ("rank 2 on node 0 (n0)", {"useful": [0, 50], "mpi": [50, 100]}),
        ("rank 1 on node 1 (n1)", {"useful": [0, 80], "serial": [80, 90], "mpi": [90, 100]})]
    assert browser.each(".caption") == ["node 0 (n0)", "node 1 (n1)"]
    levels = dict(browser.each(".hierarchy li", """[it.querySelector("b").textContent,
        [it.querySelector("span").textContent, it.querySelector(".track + rect").getAttribute(
        "width")]]"""))
    assert levels["Parallel efficiency"] == ["0.50", "50.0%"]
    assert levels["MPI communication efficiency"] == ["0.90", "90.0%"]
    assert tiles(browser) == {"Parallel efficiency": "0.50", "Elapsed time": "1.00 s",
                              "MPI ranks": "3", "CPUs": "6", "Nodes": "2"}


def test_the_bill_and_the_parts_of_useful_time_are_drawn_to_scale(browser, show, tmp_path):
    ranks = [divided(rank(800), io=400), divided(rank(400, 400), blocked=200)]
    show(write_job(tmp_path / "run.json", ranks, allocatedCpus=4, startup=200))
    assert browser.each(".bill rect", 'it.getAttribute("fill") + it.getAttribute("width")') == [
        "url(#computing)15.00%", "url(#unused)40.00%", "url(#startup)20.00%",
        "url(#imbalance)10.00%", "url(#io)10.00%", "url(#blocked)5.00%"]
    assert bars(browser) == {
        "rank 0 on node 0 (n0)": {"computing": [0, 50], "io": [50, 100]},
        "rank 1 on node 0 (n0)": {"computing": [0, 25], "blocked": [25, 50], "mpi": [50, 100]}}
    assert (tiles(browser)["Job efficiency"], tiles(browser)["CPUs"]) == ("0.15", "4")
    assert browser.each(".hierarchy b")[:2] == ["Job efficiency", "Parallel efficiency"]


def test_without_process_records_least_mean_and_most_are_drawn(talp, browser, show, tmp_path):
    path = write_run(tmp_path / "run.json", barrier(100, 800, 300, after=200))
    regions = Report(talp).json(path)["Application"]
    path.write_text(json.dumps({"dlbVersion": "3.5.0", "formatVersion": 1, "Application": regions}))
    show(path)
    assert bars(browser) == {"least": {"outside": [0, 10]}, "mean": {"outside": [0, 40]},
                             "most: rank 1": {"outside": [0, 80]}}


def test_times_that_overlap_do_not_stretch_a_bar(browser, show, tmp_path):
    # DLB 3.7 counts threads that idle through MPI as serial time too.
    twice = {**rank(800, 1000, 0, 2, 200), "ompSerializationTime": 700 * MS}
    show(write_run(tmp_path / "run.json", [twice, rank(2000, 0, 0, 2)]))
    assert bars(browser)["rank 0 on node 0 (n0)"] == {
        "useful": [0, 40], "serial": [40, 50], "mpi": [50, 100]}


@pytest.mark.parametrize("per_node", [1, 100, 10_000])
def test_one_slow_rank_in_ten_thousand_stays_visible(browser, show, tmp_path, per_node):
    work = {7312: 1000, 55: 100}
    show(write_run(tmp_path / "run.json", [
        rank(work.get(number, 500), 1000 - work.get(number, 500), number // per_node)
        for number in range(10_000)]))
    drawn = bars(browser)
    assert len(drawn) <= 132
    node = 7312 // per_node
    assert drawn[f"rank 7312 on node {node} (n{node})"] == {"useful": [0, 100]}
    assert [bar["whisker"] for bar in drawn.values() if "whisker" in bar] == [[10, 50], [50, 100]]


def test_a_hundred_regions_stay_under_a_megabyte(browser, show, tmp_path):
    # From 128 ranks on, more ranks make no more bars.
    ranks = [{**rank(2000 + number, 1000 - number, number // 2, 4, 600),
              "ompLoadImbalanceTime": 200 * MS, "ompSchedulingTime": 200 * MS,
              "elapsedTime": 1000 * MS, "hostname": f"node{number // 2:05}.cluster.example.org"}
             for number in range(256)]
    names = ["Global", *(f"a region with a name of some length {n}" for n in range(99))]
    path = write_run(tmp_path / "run.json", dict.fromkeys(names, ranks))
    for top, charts in (6, 6), (20, 20), (0, 100):
        assert show(path, f"--top={top}").stat().st_size < 800_000
        assert len(browser.each(".bars")) == charts


def test_the_tree_folds_and_sorts(browser, show, nested):
    show(nested)
    assert visible_paths(browser) == "read step halo solve dot spmv write"
    browser.click(".tree td button", "solve")
    assert visible_paths(browser) == "read step halo solve write"
    browser.click(".tree td button", "step")
    assert visible_paths(browser) == "read step write"
    browser.click(".tree th button", "Inclusive")
    browser.click(".tree td button", "step")
    assert visible_paths(browser) == "step solve halo write read"
    browser.click(".tools button", "Expand all")
    assert visible_paths(browser) == "step solve spmv dot halo write read"
    browser.click(".tree th button", "Inclusive")
    assert visible_paths(browser) == "read write step halo solve dot spmv"
    assert browser.each("th[aria-sort]", "[it.textContent, it.ariaSort]") == [
        ["Inclusive", "ascending"]]
    browser.click(".tools button", "Collapse all")
    browser.click(".tree th button", "Region")
    assert visible_paths(browser) == "read step write"


def test_the_tree_works_by_keyboard(browser, show, nested):
    show(nested)
    browser.value("[...document.querySelectorAll('.tree th button')].pop().focus()")
    for key, paths in [("Tab", 7), ("Enter", 3), ("ArrowRight", 7), ("Tab", 7), ("ArrowLeft", 5)]:
        browser.press(key)
        assert len(visible_paths(browser).split()) == paths, key
    assert browser.each(".tree td button", "it.ariaExpanded") == ["true", "false"]


def test_the_page_is_whole_without_scripts(browser, show, nested):
    show(nested, scripts=False)
    assert browser.each("button") == []
    assert visible_paths(browser) == "read step halo solve dot spmv write"
    insets = browser.each(".tree td:first-child", "parseFloat(getComputedStyle(it).paddingLeft)")
    assert insets[0] == insets[1] < insets[2] == insets[3] < insets[4]
    assert len(bars(browser)) == 2


def test_a_large_tree_keeps_its_longest_paths(browser, show, tmp_path):
    path = tree_run(tmp_path / "run.json",
                    [(-1, "root", 1000), *((0, f"leaf{n}", n + 1) for n in range(600))])
    show(path)
    assert visible_paths(browser).split() == ["root", *(f"leaf{n}" for n in range(101, 600))]
    assert any("101 shortest of 601 paths" in note for note in browser.each("aside"))
    show(path, "--top=0")
    assert len(visible_paths(browser).split()) == 601


@pytest.mark.parametrize("command", [[], ["scaling"], ["compare", "--region=*"]])
def test_names_stay_text(browser, show, tmp_path, command):
    names = [*MARKUP, "a\nb\x1b[31m\u202e\u00e9"]
    paths = []
    for count in 2, 3:
        ranks = [{**record, "hostname": MARKUP[2]} for record in barrier(*[100] * count, 900)]
        path = write_run(tmp_path / f"<i>{count}.json", dict.fromkeys(["Global", *names], ranks))
        paths.append(amended(
            path, run={"command": MARKUP[0]}, warnings=[{"message": MARKUP[1]}],
            job=dict.fromkeys(["id", "step", "name", "user", "hosts", "program"], MARKUP[2]),
            messageSizes=[{"function": name, "minBytes": 8, "numMpiCalls": 1, "time": MS}
                          for name in names],
            mpiFunctions=[{"function": MARKUP[1], "category": MARKUP[0], "time": MS}],
            regionTree=[{"id": at, "parent": at - 1, "name": name}
                        for at, name in enumerate(names)]))
    show(*command, *paths)
    assert len(browser.each("script")) == 1 and browser.each("img, i") == []
    assert "<i>" in browser.value("document.title")
    assert set(browser.each("code")) == {MARKUP[0]}
    text = browser.value("document.body.innerText")
    for name in *MARKUP, "a\\nb\\x1b[31m\\u202e\u00e9":
        assert name in text


def test_what_is_unmeasured_or_missing_says_so(browser, show, tmp_path):
    blind = [{**record, "ompSerializationTime": None} for record in barrier(500, 1000)]
    path = amended(write_run(tmp_path / "run.json", blind),
                   run={"numMpiRanks": 2, "worldSize": 8},
                   unmeasured={"openmp": "a static runtime"})
    show(path)
    assert tiles(browser)["Parallel efficiency"] == "n/a"
    assert "OpenMP parallel efficiency" in browser.each(".hierarchy li:has(span.dim) b")
    assert bars(browser)["rank 0 on node 0 (n0)"] == {"outside": [0, 50], "mpi": [50, 100]}
    assert "only 2 of the job's 8 ranks" in browser.each("section")[0]
    assert "a static runtime" in browser.value("document.body.innerText")
    whole = write_run(tmp_path / "whole.json", barrier(2000))
    for command in "scaling", "compare":
        assert b"nan" not in show(command, whole, path).read_bytes().split(b"<main>")[1]
        assert browser.each("main p")[0].startswith("Incomplete: 1 of these runs")


def test_a_comparison_draws_both_sides_and_the_cause(browser, show, tmp_path):
    base = write_run(tmp_path / "base.json", barrier(500, 500))
    new = write_run(tmp_path / "new.json", barrier(1000, 0))
    show("compare", "--max-drop=0.1", base, new, status=1)
    assert "FAILED" in browser.each("h2")[0]
    assert tiles(browser) == {"More time": "100.0%", "Elapsed time": "1.00 s",
                              "Parallel efficiency": "0.50", "Main cause": "rank balance"}
    assert bars(browser, ".bars") == {
        "base": {"useful": [0, 50]}, "new": {"useful": [0, 50], "lost": [50, 100]},
        "rank balance": {"slower": [0, 100]}}


# For each element with text of its own: WCAG's contrast against the nearest background.
CONTRAST = """(() => {
    if (![...it.childNodes].some(node => node.nodeType === 3 && node.data.trim())) return 21;
    const channels = colour => colour.match(/[\\d.]+/g).map(Number);
    const light = colour => channels(colour).slice(0, 3).map(c => ((c / 255 + .055) / 1.055) ** 2.4)
        .reduce((sum, c, at) => sum + c * [.2126, .7152, .0722][at], .05);
    let behind = it;
    while (channels(getComputedStyle(behind).backgroundColor)[3] === 0)
        behind = behind.parentElement;
    const ratio = light(getComputedStyle(it)[it.tagName === "text" ? "fill" : "color"])
        / light(getComputedStyle(behind).backgroundColor);
    return Math.max(ratio, 1 / ratio);
})()"""


@pytest.mark.parametrize("scheme, media, ink", [
    ("light", "screen", "dark"), ("dark", "screen", "light"), ("dark", "print", "dark")])
def test_text_has_contrast(browser, show, nested, scheme, media, ink):
    show(nested, scheme=scheme, media=media)
    assert min(browser.each("body *:not(script, title)", CONTRAST)) >= 4.5
    (red,) = browser.each("h1", "Number(getComputedStyle(it).color.match(/\\d+/)[0])")
    assert (red < 128) == (ink == "dark")


@pytest.mark.both_browsers
@pytest.mark.parametrize("command", [[], ["scaling"], ["compare"]])
def test_pages_sort_and_fit_a_phone_and_paper(browser, show, tmp_path, command):
    paths = [write_run(tmp_path / f"{count}.json", {
        "Global": barrier(*[100] * count, 900), "W" * 400: barrier(*[50] * count, 60),
        "io": barrier(*[1] * count, 1)}) for count in (1, 3)]
    show(*command, *paths)
    check_page(browser)
