"""talp-report jobs --format html, in browsers."""

import pytest

from pages import check_page
from spool_files import DAY, NEW_YEAR, Spool, allocation, record

pytestmark = pytest.mark.shares_cpus


@pytest.fixture
def spool(talp, tmp_path):
    return Spool(talp.talp_report, tmp_path)


@pytest.fixture
def view(spool, browser, tmp_path):
    """Opens the spool's page, which may ask for nothing else."""
    page = tmp_path / "site.html"

    def write_and_open(*words):
        page.write_text(spool.run(*words, "--format=html").stdout, "utf-8")
        browser.open(page)
        return browser.value("document.querySelector('main').textContent")

    yield write_and_open
    assert {url for url in browser.requests() if not url.startswith("data:")} <= {page.as_uri()}
    assert browser.complaints() == []


@pytest.fixture
def site(spool):
    """Of 400 core-hours, `solver` wastes 40 from day 11 on, `python` 120, and 80 are unseen."""
    for day in range(20):
        spool.add(record(day, 8, begin=day * DAY, shares={"fileIo": 0.5 * (day >= 10)}))
    spool.add(record(30, 160, shares={"unusedCpus": 0.75}, program="python", account="biology"))
    spool.add(allocation(31, 80, begin=DAY))
    (spool.day() / "32.0.json").write_text("{")
    return spool


def rows(browser, heading):
    (table,) = filter(None, browser.each("section", f"""
        it.querySelector("h2")?.textContent.startsWith("{heading}") &&
        [...it.querySelectorAll("tbody tr")]
            .map(row => [...row.cells].map(td => td.textContent))"""))
    return table


def readings(browser):
    return [each.split("\n") for each in browser.each(".reading title")]


@pytest.mark.both_browsers
def test_the_site_on_one_page(site, view, browser):
    text = view()
    assert browser.each("main p")[:5] == [
        "Of 400 core-hours, 160 were wasted (40.0%) and 80.0 were not measured (20.0%).",
        "Main cause: Unused CPUs, with 75.0% of the waste.",
        "Top program: python, with 75.0% of the waste (Unused CPUs).",
        "Got worse: solver, from 1.00 to 0.50 since 2026-01-11.",
        "Left out: 1 file that could not be used."]
    assert rows(browser, "By user")[0][1:] == ["22", "400", "160", "80.0", "0.50", "Unused CPUs"]
    assert [(row[0], row[3]) for row in rows(browser, "By program")] == [
        ("python", "120"), ("solver", "40.0"), ("(unknown)", "n/a")]
    assert rows(browser, "The most wasteful jobs")[0][0] == "30"
    assert rows(browser, "Programs that got worse")[0][:2] == ["solver", "2026-01-11"]
    assert rows(browser, "Not measured")[0][1:] == ["80.0", "20.0%"]
    assert "32.0.json" in text
    found = readings(browser)
    assert ["2026-01-01", "Unused CPUs: 120"] in found and ["2026-01-20", "File I/O: 4.00"] in found
    assert {tuple(each[:3]) for each in found if "CPUs" in each[0]} == {
        ("5 to 8 CPUs", "Jobs: 20", "Efficiency: 0.75"),
        ("65 to 128 CPUs", "Jobs: 1", "Efficiency: n/a"),
        ("129 to 256 CPUs", "Jobs: 1", "Efficiency: 0.25")}
    check_page(browser)


def test_filters_and_other_questions(site, view, browser):
    text = view("--program=solver", "--since=2026-01-11", "--top=2")
    assert "Of 80.0 core-hours, 40.0 were wasted (50.0%)." in text and "python" not in text
    assert browser.each("h1 + code")[0].endswith(", program solver, since 2026-01-11 00:00")
    assert len(rows(browser, "The most wasteful jobs")) == 2
    assert "No job was found." in view("--user=nobody-at-all")
    view("--by=account")
    assert [row[0] for row in rows(browser, "By account")] == ["biology", "physics"]
    view("--worse")
    assert rows(browser, "Programs that got worse")[0][0] == "solver"
    text = view("--job=30")
    assert browser.each("main p")[0] == "Of 160 core-hours, 120 were wasted (75.0%)."
    assert "Job 30: Step 0 (python)" in text
    check_page(browser)


def test_unmeasured_time_is_not_called_efficient(spool, view, browser):
    spool.add(allocation(1))
    assert "none were measured" in view()
    assert browser.each(".tiles dt + dd") == ["4.00", "n/a", "n/a"]
    assert browser.each(".good, .healthy") == []
    assert ["2026-01-01", "Not measured"] in readings(browser)


def test_a_long_time_is_drawn_in_weeks_and_without_a_wrong_clock(spool, view, browser):
    for day in range(150):
        spool.add(record(day, begin=day * DAY, shares={"fileIo": 0.5}))
    spool.add(record(999, begin=DAY - NEW_YEAR))
    assert "Not drawn: 1 job that" in view()
    weeks = [each for each in readings(browser) if each[1:] == ["File I/O: 2.00"]]
    assert (len(weeks), weeks[0][0], weeks[-1][0]) == (
        22, "2026-01-01 to 2026-01-07", "2026-05-28 to 2026-05-30")
    check_page(browser)


def test_users_texts_stay_text_and_the_page_stays_small(spool, view, browser, tmp_path):
    markup = '<img src=x onerror="alert(1)">&amp;'
    for number in range(300):
        name = f"{markup}{number}" + '"' * 600
        spool.add(record(f"{number}{name}", shares={"fileIo": 0.5}, program=name, account=name))
    (spool.day() / f"{markup}.json").write_text("{")
    assert markup in view("--partition=cpu")
    assert rows(browser, "By program")[0][0].startswith(markup)
    assert browser.each("img") == []
    assert (tmp_path / "site.html").stat().st_size < 10**6
    check_page(browser)
