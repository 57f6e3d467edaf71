"""What scaling and compare conclude, against answers on paper."""

import csv
import io
import json

import pytest

from harness import MS
from pages import check_page, marks
from report_files import Report, amended, barrier, cells, divided, rank, write_job, write_run
from sample_files import Module, Sample, write_samples

pytestmark = [pytest.mark.quick, pytest.mark.shares_cpus]

FOR_PEOPLE = ["text", "markdown", "html"]


@pytest.fixture
def report(talp):
    return Report(talp)


def prose(report, *words, status=0):
    return " ".join(report.text(*words, status=status).replace("\\", "").split())


def runs_in(folder, *runs):
    return [write_job(folder / f"{number}.json", regions) for number, regions in enumerate(runs)]


def even(ranks, work, after=0, threads=1):
    return [rank(work * threads, after * threads, cpus=threads)] * ranks


def test_how_far_it_is_worth_running_and_what_stops_it(report, tmp_path):
    def run(ranks, halo):
        return {"Global": even(ranks, 1600 / ranks, halo), "solve": even(ranks, 1600 / ranks),
                "halo": even(ranks, 0, halo + 0.001)}

    runs_in(tmp_path, run(1, 0), run(2, 50), run(4, 100), run(8, 150), run(16, 300))
    found = report.json("scaling", tmp_path)["conclusion"]
    assert (found["worthwhileCpus"], found["cause"], found["region"]) == \
        (4, "mpiCommunicationEfficiency", "halo")
    assert found["best"] == {"numCpus": 4, "numMpiRanks": 4, "threadsPerRank": 1, "numNodes": 1,
                             "elapsedTime": 500 * MS, "scalingEfficiency": 0.8}
    assert found["beyond"]["numCpus"] == found["fastest"]["numCpus"] == 8
    assert found["summary"] == (
        "The program is worth running on up to 4 CPUs: there it is 3.20 times as fast as on 1, "
        "which is 80% of the ideal. On 8 that falls to 57%. Best set-up: 4 ranks with 1 thread "
        "each, in 500 ms. The fastest is 8 ranks with 1 thread each, in 350 ms, for 1.40 times the "
        "CPU time. What stops it: communication, in region halo. On 8 CPUs that factor adds 150 ms "
        "to the 200 ms of perfect scaling.")
    assert prose(report, "scaling", tmp_path).startswith("Scaling study " + found["summary"])


@pytest.mark.parametrize("runs, cpus, words", [
    ([even(1, 800), even(2, 400)], 2, "on all 2 CPUs that were tried"),
    ([even(1, 800), even(2, 400, 400)], 1, "not worth running on more than 1 CPU: on 2 it is 1.00"),
    ([even(1, 800), even(3, 400), even(4, 200)], 4, "on all 4"),
    ([even(1, 800), even(2, 800, 100), even(4, 800, 800)], 2, "keeps 89% of the speed"),
    ([even(2, 400, 400), even(4, 200, 200)], 4, "Even on 2, its parallel efficiency is only 0.50"),
    ([even(2, 400)], None, "does not show how it scales"),
])
def test_each_kind_of_conclusion(report, tmp_path, runs, cpus, words):
    found = report.json("scaling", *runs_in(tmp_path, *runs))["conclusion"]
    assert found["worthwhileCpus"] == cpus and words in found["summary"]


@pytest.mark.parametrize("fast", [(4, 1), (2, 2), (1, 4)])
def test_of_set_ups_with_the_same_cpus_the_fastest_counts(report, tmp_path, fast):
    runs_in(tmp_path, even(1, 800), *(even(*shape[:1], 200 if shape == fast else 320, 0, shape[1])
                                      for shape in [(4, 1), (2, 2), (1, 4)]))
    study = report.json("scaling", tmp_path)
    best = study["conclusion"]["best"]
    assert (best["numMpiRanks"], best["threadsPerRank"]) == fast
    assert "1.60 times as fast as" in study["conclusion"]["summary"]
    assert study["causes"]["Global"]["lostTime"] == 0
    assert cells(report.text("scaling", tmp_path), "Threads per rank") == ["1", "4", "2", "1"]


@pytest.mark.parametrize("damage", [lambda path: amended(path, run={"worldSize": 9}),
                                    lambda path: write_job(path, even(4, 10), state="failed")])
def test_a_run_that_died_early_is_no_fast_one(report, tmp_path, damage):
    damage(runs_in(tmp_path, even(1, 800), even(2, 400), even(4, 10))[-1])
    assert report.json("scaling", tmp_path)["conclusion"]["worthwhileCpus"] == 2


def test_the_function_that_does_not_scale(talp, report, tmp_path):
    app = Module(talp.compile("report/bodies.c", "-O0", "-fopenmp"))
    paths = []
    for ranks in 1, 4:
        path = write_samples(tmp_path / f"{ranks}.json", [Sample([app["relax"]], 4000),
                                                          Sample([app["prepare"]], 1000 * ranks)])
        samples = {key: rows for key, rows in json.loads(path.read_text()).items()
                   if key.startswith("sampled")}
        paths.append(write_job(path, even(ranks, 4000 / ranks + 1000), tables=samples))
    found = report.json("scaling", *paths)["conclusion"]
    assert (found["cause"], found["function"]) == ("usefulComputeTime", "prepare")


def test_extra_p_gets_each_repeat_of_what_every_set_up_has(report, tmp_path):
    def run(ranks, threads, work):
        return {"Global": even(ranks, work, 0, threads), "a->b": even(ranks, 1, 0, threads),
                **({"rare": even(ranks, 1)} if ranks == 1 else {})}

    def lines(*paths):
        return [json.loads(line) for line in
                report.text("scaling", "--format=extrap", *paths).splitlines()]

    paths = runs_in(tmp_path, run(1, 1, 80), run(2, 1, 40), run(2, 1, 42), run(2, 2, 20))
    assert [(line["params"], line["value"] / MS) for line in lines(*paths[:3])
            if (line["callpath"], line["metric"]) == ("Global", "elapsedTime")] == \
        [({"ranks": 1}, 80), ({"ranks": 2}, 40), ({"ranks": 2}, 42)]
    assert {line["callpath"] for line in lines(*paths)} == {"Global", "Global->a~>b"}
    assert lines(*paths)[-1]["params"] == {"ranks": 2, "threads": 2}
    assert all(isinstance(line["value"], (int, float)) for line in lines(*paths))
    assert "only for talp-report scaling" in report.error(paths[0], "--format=extrap")
    assert "only for talp-report scaling" in report.error("compare", *paths[:2], "--format=extrap")


def stepped(compute=(400, 400), pack=(100, 100), transfer=20):
    """Each step computes and packs, and then waits for the other rank in its halo exchange."""
    works = [one + other for one, other in zip(compute, pack)]
    whole = barrier(*works, after=transfer)
    return {"Global": whole, "step": whole, "compute": [rank(work) for work in compute],
            "pack": [rank(work) for work in pack],
            "halo": [rank(0.001, max(works) - work + transfer) for work in works]}


def with_tree(path):
    return amended(path, regionTree=[
        {"id": at, "parent": parent, "name": name} for at, (parent, name)
        in enumerate([(-1, "step"), (0, "compute"), (0, "pack"), (0, "halo")])])


@pytest.mark.parametrize("has_tree", [False, True])
@pytest.mark.parametrize("base, new, region, cause, waits", [
    ({}, {"compute": (400, 550)}, "compute", "usefulComputeTime", True),
    ({"compute": (400, 550)}, {}, "compute", "usefulComputeTime", True),
    ({}, {"compute": (250, 550)}, "compute", "mpiLoadBalance", True),
    ({}, {"pack": (250, 250)}, "pack", "usefulComputeTime", False),
    ({}, {"transfer": 170}, "halo", "mpiCommunicationEfficiency", False),
    ({}, {"compute": (480, 480), "pack": (170, 170)}, "step", "usefulComputeTime", False),
    ({}, {"compute": (600, 600), "pack": (10, 10)}, "compute", "usefulComputeTime", False),
])
def test_the_innermost_region_at_fault(report, tmp_path, has_tree, base, new, region, cause, waits):
    paths = runs_in(tmp_path, stepped(**base), stepped(**new))
    for path in paths if has_tree else []:
        with_tree(path)
    result = report.json("compare", *paths)
    assert (result["conclusion"]["region"], result["conclusion"]["cause"]) == (region, cause)
    assert [name for name, change in result["regions"].items() if change["onlyWaits"]] == \
        ["halo"] * waits
    text = report.text("compare", *paths)
    assert text.split("\n")[1].startswith(f"Region {region} s")
    assert ("750" in text) == (region == "halo")


def test_a_region_that_got_faster_is_not_at_fault_for_a_slowdown(report, tmp_path):
    """Its time in MPI grew most, but its work shrank by more."""
    paths = runs_in(
        tmp_path,
        {"Global": even(2, 1000, 20), "solve": even(2, 800, 10), "assemble": even(2, 200, 10)},
        {"Global": even(2, 500, 820), "solve": even(2, 300, 460), "assemble": even(2, 200, 360)})
    assert report.json("compare", *paths)["conclusion"]["region"] == "assemble"
    assert "Region assemble slowed down by 350 ms, and the run takes 300 ms longer" in \
        prose(report, "compare", *paths)


def test_a_new_region_is_at_fault_and_a_renamed_one_is_not(report, tmp_path):
    base, added, renamed = runs_in(
        tmp_path, {"Global": even(1, 500), "solve": even(1, 400), "io": even(1, 100)},
        {"Global": even(1, 700), "solve": even(1, 400), "io": even(1, 100), "check": even(1, 200)},
        {"Global": even(1, 700), "cg": even(1, 400), "io": even(1, 300)})
    assert report.json("compare", base, added)["conclusion"]["region"] == "check"
    assert report.json("compare", base, renamed)["conclusion"]["region"] == "io"


def test_a_failure_that_another_gain_hides_leads(report, tmp_path):
    paths = runs_in(tmp_path, stepped(), stepped(compute=(300, 300), pack=(200, 200)))
    found = report.json("compare", *paths, "--max-slowdown=10%", status=1)["conclusion"]
    assert found["summary"].startswith("Region pack takes 100 ms longer (+100.0%)")


@pytest.mark.parametrize("form", [*FOR_PEOPLE, "json"])
@pytest.mark.parametrize("command", ["compare", "scaling"])
def test_every_caution_is_kept(report, tmp_path, command, form):
    base = write_job(tmp_path / "base.json", even(1, 90), program="old", state="failed",
                     tables={"run": {"command": "./old -n 3"}, "warnings": [{"message": "a word"}]})
    new = write_job(tmp_path / "new.json", [divided(rank(900), queued=450)] * 2, program="new",
                    tables={"run": {"command": "./new -n 4"}, "disturbances": [
                        {"cause": "runQueue", "cpuTime": 900 * MS,
                         "maxTimePerCpu": 450 * MS, "maxTimePerCpuRank": 1}]})
    caveats = [text for path in (base, new) for text in report.json(path)["diagnosis"]["caveats"]]
    assert len(caveats) >= 3 and any("had no CPU" in text for text in caveats)
    text = prose(report, command, base, new, "--format", form)
    for words in *caveats, "a word", "These are different programs":
        assert words.split("'")[0] in text
    if command == "compare":
        assert "./old -n 3" in text and "./new -n 4" in text and "Noise may be the cause" in text


def test_a_quiet_run_of_one_program_gets_no_caution(report, tmp_path):
    paths = [write_job(tmp_path / f"{work}.json", even(1, work), program="app",
                       tables={"run": {"command": f"/{work}/app"}}) for work in (500, 900)]
    result = report.json("compare", *paths, "--max-slowdown=10%", status=1)
    assert [caution["text"] for caution in result["cautions"]] == \
        ["The efficiencies were computed from the file's process records."]
    assert result["conclusion"]["noise"] is None


@pytest.mark.parametrize("base, new, status", [
    ([1000, 700, 1400], [1200, 800, 1500], 0),
    ([1000, 990, 1010], [1200, 1190, 1210], 1),
    ([1000, 990, 1010, 3000, 1005], [1200, 1190, 1210, 1205, 1195], 1),
    ([900, 1100], [1050, 1400], 0),
    ([900, 1100], [1150, 1400], 1),
])
def test_with_repeats_a_gate_tells_a_change_from_noise(report, tmp_path, base, new, status):
    for side, times in ("base", base), ("new", new):
        runs_in(tmp_path / side, *(even(1, time) for time in times))
    words = ["compare", tmp_path / "base", tmp_path / "new", "--max-slowdown=10%"]
    result = report.json(*words, status=status)
    elapsed = result["regions"]["Global"]["elapsedTime"]
    assert elapsed["failed"] == bool(status)
    assert elapsed["isNoise"] == result["conclusion"]["isNoise"] == (not status)
    assert ("within the noise" in prose(report, *words, status=status)) == (not status)
    assert ("Main cause:" in prose(report, *words, status=status)) == bool(status)
    rows = csv.DictReader(io.StringIO(report.text(*words, "--format=csv", status=status)))
    assert [row["metric"] for row in rows if row["isNoise"] == "1"] == ["elapsedTime"][status:]


def test_a_failure_stands_beside_the_job_efficiency_that_fell(report, tmp_path):
    """With start-up it rises from 200 / 1000 to 2400 / 4800."""
    base = write_job(tmp_path / "base.json", barrier(200, 200), startup=800)
    new = write_job(tmp_path / "new.json", barrier(4000, 800), startup=800)
    text = report.text("compare", base, new, "--max-drop=0.1", status=1)
    assert cells(text, "Job efficiency") == ["0.20", "0.50", "+0.30"]
    assert "Without up to 1 s of start-up 1.00 0.60 -0.40 FAIL" in " ".join(text.split())


def tiles(browser):
    return dict(browser.each(".tiles dt", "[it.textContent, it.nextSibling.textContent]"))


def readings(browser, plot):
    return [text.split("\n") for text in
            browser.each(f".plots figure:nth-child({plot}) .reading title")]


@pytest.mark.both_browsers
def test_only_failures_have_a_mark(browser, show, tmp_path):
    paths = runs_in(tmp_path, stepped(transfer=600), stepped(pack=(100, 200), transfer=600))
    show("compare", "--max-slowdown=50%", "--region=*", *paths, status=1)
    assert marks(browser) == [("\u2717", "pack", "pack"), ("\u2717", "+100.0%", "pack"),
                              ("\u2717", "FAIL", "Elapsed time")]
    assert tiles(browser)["At fault"] == "pack"
    check_page(browser)
    show("compare", "--max-slowdown=200%", "--region=*", *paths)
    assert marks(browser) == []


def test_a_study_plots_speed_up_and_efficiency(browser, show, tmp_path):
    show("scaling", *runs_in(tmp_path, even(1, 800), even(2, 400), even(8, 100, 100)))
    # Both axes are logarithmic, and the plot is 220 pixels high.
    assert browser.each(".plots figure:first-child .plot .s0 svg[x]", """[Math.round(parseFloat(
        it.getAttribute("x"))), Math.round(it.getAttribute("y"))]""") == \
        [[5, 220], [35, 147], [95, 73]]
    assert readings(browser, 1)[-1] == \
        ["8 ranks with 1 thread each", "Speed-up: 4.00", "Elapsed time: 200 ms"]
    assert "Global efficiency: 0.50" in readings(browser, 2)[-1]
    assert tiles(browser) == {"Best set-up": "2 CPUs", "Speed-up": "4.00",
                              "Global efficiency": "0.50", "What stops it": "communication"}
    assert any("\u25b3 one from 0.60" in text for text in browser.each("main p"))
    # Communication explains all, so its line runs on those of its products, which are broader.
    lines = browser.each(".plots figure:nth-child(2) .plot .course", """[it.getAttribute("d"),
        parseFloat(getComputedStyle(it).strokeWidth)]""")
    *products, factor = [width for path, width in lines if path == lines[0][0]]
    assert len(products) == 2 and min(products) >= 2 * factor


@pytest.mark.both_browsers
def test_a_study_keeps_whole_labels(browser, show, tmp_path):
    for power in range(12):
        write_run(tmp_path / "runs" / f"{power}.json",
                  [rank(100, 0, cpus=2 ** power, serial=100 * 2 ** (2 * power))])
    show("scaling", "--scaling=strong", tmp_path / "runs", width=360)
    labels = set(browser.each(".plots figure:first-child text",
                              "it.checkVisibility() ? it.textContent : ''"))
    assert {"1", "2048"} <= labels and any(text.startswith(("0.", "1/")) for text in labels)
    check_page(browser)


def test_the_page_headlines_the_faster_of_two_set_ups(browser, show, tmp_path):
    show("scaling", *runs_in(tmp_path, even(1, 800), even(2, 200, 0, 2), even(4, 400)))
    assert tiles(browser)["Speed-up"] == "4.00"
    assert {"2\u00d72", "4\u00d71"} <= set(browser.each("figure text"))
