"""The first screen of a run's page, and its pictures of time, ranks, messages and code."""

import json

import pytest

from harness import MS, PROGRAMS, run
from large_job import write_large_job
from pages import LAPTOP, check_page, marks
from report_files import Report, barrier, divided, rank, write_course, write_job, write_run
from sample_files import Module, Sample, write_samples

pytestmark = pytest.mark.shares_cpus

# Runs of each kind of interval: rank 0 sets up alone, both work, and both write.
COURSE = [(1, 0, 0)] * 20 + [(1, 1, 0)] * 40 + [(0, 0, 1)] * 20


def amended(path, **tables):
    path.write_text(json.dumps({**json.loads(path.read_text()), **tables}))
    return path


def figure(title):
    return f'svg[aria-label^="{title}"]'


def told(browser, chart, *keys):
    """What a chart says of its values after these keys."""
    browser.each(chart, "it.focus()")
    for key in keys:
        browser.press(key)
    return browser.each(f"figure:has({chart}) output")[0].split(" \u00b7 ")


def shade(browser, chart, row, column):
    """Of a heat map's cell: 1 is the full colour, and None is not measured."""
    shades = browser.each(f"{chart} .heat path:not(.cursor)", f"""it.isPointInStroke(
        Object.assign(it.ownerSVGElement.createSVGPoint(), {{x: {column + 0.4}, y: {row}}}))
        ? Number(it.getAttribute("opacity")) : null""")
    return max((each for each in shades if each is not None), default=None)


@pytest.fixture(scope="module")
def large_job(tmp_path_factory):
    return write_large_job(tmp_path_factory.mktemp("large") / "run.json")


@pytest.fixture
def sampled(tmp_path):
    run(["gcc", "-g", "-Wl,--build-id", PROGRAMS / "report/named.c", "-o", tmp_path / "app"])
    app = Module(tmp_path / "app")
    main, solve, pack, dgemm = (app[name] for name in ("main", "solve", "pack", "dgemm_"))
    return write_samples(tmp_path / "run.json", [
        Sample([main, solve], 400), Sample([main, solve, dgemm], 200),
        Sample([main, pack, dgemm, pack], 100), Sample([main, pack], 300)])


@pytest.mark.both_browsers
def test_the_first_screen_holds_the_answer(browser, show, tmp_path):
    ranks = [divided(rank(9000), io=3000, blocked=2000, system=1000), rank(4000, 5000)]
    show(write_job(tmp_path / "run.json", ranks, allocatedCpus=3, startup=3000, id="4711", step="2",
                   program="ocean", tables={"run": {"command": "./ocean " + "input " * 200}}),
         **LAPTOP)
    assert browser.each("h1") == ["Job 4711.2: ocean"]
    boxes = browser.each(".verdict, .bill, .brief li", "it.getBoundingClientRect().toJSON()")
    assert len(boxes) == 7 and max(box["bottom"] for box in boxes) <= LAPTOP["height"]
    assert max(box["height"] for box in boxes[2:]) < 40
    lines = browser.each(".brief li", "[...it.children].map(part => part.textContent)")
    assert ["Start-up and shutdown", "3.00 s 25.0%", "", "before MPI_Init returns"] in lines
    assert [line[2] for line in lines if line[0] == "File I/O"] == ["rank 0"]
    assert browser.each(".brief a", "document.querySelector(it.hash + ' h3').textContent") == [
        line[0] for line in lines]


@pytest.mark.parametrize("work, mark", [(180, "\u2717"), (200, "\u25b3"), (600, "\u2713")])
def test_an_efficiency_has_one_mark(browser, show, tmp_path, work, mark):
    show(write_job(tmp_path / "run.json", barrier(1000, work)))
    efficiency = f"{(1000 + work) / 2000:.2f}"
    shown = [sign for sign, text, _ in marks(browser) if efficiency in text]
    assert len(shown) > 3 and set(shown) == {mark}


@pytest.mark.both_browsers
def test_only_failures_are_marked(browser, show, tmp_path):
    base = write_run(tmp_path / "base.json", {"Global": barrier(900, 900), "a": barrier(400, 400)})
    new = write_run(tmp_path / "new.json", {"Global": barrier(990, 990), "a": barrier(400, 400)})
    show("compare", "--max-slowdown=5%", "--region=*", base, new, status=1)
    assert {row for sign, _, row in marks(browser) if sign == "\u2717" and row} == {
        "Global", "Elapsed time"}


def test_the_contents_have_whole_names(browser, show, tmp_path):
    names = ["phase: read", "phase: write"]
    show(write_run(tmp_path / "run.json", dict.fromkeys(names, barrier(2, 1))), "--region=phase*")
    links = browser.each("nav a", "it.scrollWidth <= it.clientWidth && it.textContent")
    assert {f"Region {name}" for name in names} <= set(links)


@pytest.mark.parametrize("count", [33, 64, 128])
def test_the_slow_rank_has_a_label_and_a_time(browser, show, tmp_path, count):
    show(write_run(tmp_path / "run.json", barrier(*[100] * 29, 900, *[100] * (count - 30))))
    assert "rank 29" in browser.each(".bars .label") and "900 ms" in browser.each(".bars .figure")


def test_the_account_over_time(talp, browser, show, tmp_path):
    path = write_course(tmp_path / "run.json", COURSE)
    assert "\n" + "I" * 20 + "." * 40 + "F" * 20 + "\n" in Report(talp).text(path)
    show(path)
    chart = figure("Share of the CPU time")
    # In thousandths of the run, and in pixels from the top of 180.
    assert dict(browser.each(f"{chart} .area", """[it.getAttribute("fill").slice(5, -1),
        [[100, 45], [100, 135], [500, 45], [900, 135]].map(([x, y]) => it.isPointInFill(
            Object.assign(it.ownerSVGElement.createSVGPoint(), {x, y})))]""")) == {
        "computing": [False, True, True, False], "imbalance": [True, False, False, False],
        "io": [False, False, False, True]}
    assert browser.each(f"{chart} .mark", "it.getAttribute('x1')") == ["0.00%", "25.00%", "75.00%"]
    assert told(browser, chart, "ArrowRight") == [
        "100 ms to 200 ms", "Computing: 50%", "Waiting for the busiest rank: 50%",
        "Busiest rank: 0"]


def test_ranks_that_are_missing_or_end_early_are_not_measured(browser, show, tmp_path):
    def row(number, percents, end):
        return {"rank": number, "computing": "", "outsideMpi": percents, "maxOutsideMpi": percents,
                "end": end * MS, "intervalTime": 100 * MS, "numProcesses": 1, "ranksPerGroup": 1}
    show(amended(write_run(tmp_path / "run.json", barrier(100, 100)), run={"worldSize": 4},
                 ranksOverTime=[row(0, "100 0 50 25", 350), row(2, "20 20", 200),
                                row(3, "1 x", 350), row(1 << 40, "1 1", 350)]))
    chart = figure("Each rank's time outside MPI")
    assert [[shade(browser, chart, y, x) for x in range(4)] for y in range(4)] == [
        [1, 0, 0.5, 0.5], [None] * 4, [0.2, 0.2, None, None], [None] * 4]
    assert len(browser.each(".heat")) == 1
    assert "Not measured" in browser.each(f"figure:has({chart}) .legend li")
    assert told(browser, chart, "ArrowDown") == ["rank 1", "0 to 100 ms", "n/a"]


@pytest.mark.both_browsers
def test_ten_thousand_ranks(browser, show, large_job):
    assert show(large_job).stat().st_size < 400_000
    busiest = figure("Time outside MPI of the busiest rank")
    assert [shade(browser, busiest, row, 50) for row in (27, 28, 29)] == [0.5, 0.9, 0.5]
    assert "\u25b8 7312" in browser.each(f"{busiest} .label")
    assert told(browser, busiest, "ArrowDown", "ArrowRight") == [
        "ranks 256\u2013511", "81.9 s to 164 s", "90%"]
    # Four groups of 64 to a cell: 4 × 16 GiB within them, and 6 × 4 GiB between them.
    matrix = figure("Bytes sent")
    assert told(browser, matrix) == ["from ranks 0\u2013255", "to ranks 0\u2013255", "88.0 GiB"]
    assert [shade(browser, matrix, 0, column) for column in range(5)] == [1, 0.05, 0, 0, 0.2]
    assert told(browser, figure("Calls by message size")) == ["8 B to 16 B", "MPI_Allreduce: 4.00M"]
    check_page(browser)


@pytest.mark.both_browsers
def test_the_flame_graph_searches_and_zooms(browser, show, sampled):
    def frames():
        return browser.each(".flame div:not([hidden])", """[it.textContent, ...[it.offsetLeft,
            it.offsetWidth].map(pixels => Math.round(100 * pixels / it.parentNode.clientWidth))]""")
    show(sampled)
    whole = [["all useful time", 0, 100], ["main", 0, 100], ["pack", 0, 40], ["dgemm", 0, 10],
             ["pack", 0, 10], ["solve", 40, 60], ["dgemm", 40, 20]]
    assert frames() == whole
    browser.click(".tools input")
    for key in "PAC":
        browser.press(key)
    assert browser.each(".flame .found") == ["pack", "pack"]
    assert browser.each(".tools [role=status]") == ["40.0% of the time"]
    assert told(browser, ".flame", "ArrowDown", "ArrowDown", "ArrowRight", "Enter") == [
        "solve", "60.0% with its callees"]
    assert frames() == [*whole[:2], ["solve", 0, 100], ["dgemm", 0, 33]]
    browser.press("Escape")
    assert frames() == whole
    browser.click(".flame div", "pack")
    assert frames()[2:] == [["pack", 0, 100], ["dgemm", 0, 25], ["pack", 0, 25]]
    check_page(browser)


def test_a_page_with_everything_at_its_limit_stays_under_a_megabyte(talp, sampled, tmp_path):
    app = Module(tmp_path / "app")
    samples = json.loads(write_samples(tmp_path / "samples.json", [
        Sample([(app, 1 << 40 | stack << 8 | depth) for depth in range(60)], 10 + stack)
        for stack in range(40)]).read_text())
    ranks = [{**rank(2000 + number, 1000 - number, number // 2, 4, 600), "elapsedTime": 1000 * MS,
              "ompLoadImbalanceTime": 200 * MS, "ompSchedulingTime": 200 * MS}
             for number in range(256)]
    names = [f"a region with a name of some length {number}" for number in range(600)]
    regions = write_run(tmp_path / "regions.json", dict.fromkeys(["Global", *names[:19]], ranks))
    path = amended(
        write_large_job(tmp_path / "run.json", noise=50),
        Process=json.loads(regions.read_text())["Process"],
        regionTree=[{"id": at, "parent": -1, "name": name, "numProcesses": 2, "inclusiveTime": MS}
                    for at, name in enumerate(names)],
        **{key: rows for key, rows in samples.items() if key.startswith("sampled")})
    amended(path, run={**json.loads(path.read_text())["run"], "samplePeriod": MS})
    page = Report(talp).text(path, "--format=html")
    assert page.count("class=heat") == 3 and page.count("--w:") > 700
    assert page.count("class=bars") == 20 and len(page.encode()) < 950_000
