"""Hot functions, libraries and folded stacks, from samples known on paper in real binaries."""

import json
import re
import shutil

import pytest

from harness import MS, PROGRAMS, run
from report_files import Report, barrier, cells, divided, rank, write_job, write_run
from sample_files import Module, Sample, read_folded, write_samples

pytestmark = [pytest.mark.quick, pytest.mark.shares_cpus]

SOURCE = PROGRAMS / "report/named.c"


def build(path, *flags):
    run(["gcc", "-O0", "-Wl,--build-id", *flags, SOURCE, "-o", path])
    return Module(path)


@pytest.fixture
def report(talp):
    return Report(talp)


@pytest.fixture
def app(tmp_path):
    return build(tmp_path / "app", "-g")


@pytest.fixture
def blas(tmp_path):
    module = build(tmp_path / "libblas.so.3.11", "-shared", "-fPIC")
    run(["strip", module.path])
    return module


@pytest.fixture
def sampled(app, blas, tmp_path):
    main, solve, dgemm = app["main"], app["solve"], blas["dgemm_"]
    return write_samples(tmp_path / "run.json", ranks=3, samples=[
        Sample([main, solve], 100, 0, regions=["step"]),
        Sample([main, solve], 200, 1, regions=["step"]),
        Sample([main, solve], 100, 2, regions=["step"]),
        Sample([main, solve, app["solve.part.0"]], 100, 1, regions=["step"]),
        Sample([main, solve, dgemm, blas["hidden"]], 200, 2, regions=["step"]),
        Sample([main, app["pack"], dgemm, blas["hidden"]], 50, 2, regions=["halo"]),
        Sample([main, app["pack"], dgemm, blas["also_hidden"]], 50, 2, regions=["halo"]),
        Sample([main, app["pack"]], 200, 0, "io", ["halo"])])


def figures(rows, key="function"):
    return [(row[key], row["module"], *(row[name] / MS for name in ("time", "minTime", "maxTime")),
             row["maxTimeRank"]) for row in rows]


def edited(path, change):
    data = json.loads(path.read_text())
    change(data)
    path.write_text(json.dumps(data))
    return path


def test_functions_and_libraries_with_their_spread(report, sampled):
    data = report.json(sampled)
    assert figures(data["hotFunctions"]) == [
        ("solve", "app", 500, 100, 300, 1),
        ("(unnamed) in dgemm", "libblas.so.3.11", 300, 0, 300, 2),
        ("pack", "app", 200, 0, 200, 0)]
    assert figures(data["hotLibraries"], "library") == [
        ("app", "app", 700, 100, 300, 0), ("libblas", "libblas.so.3.11", 300, 0, 300, 2)]
    assert data["hotNotes"] == []
    text = report.text(sampled, "--all")
    assert cells(text, "solve", "Hot functions") == "50% 500 ms 100 ms 300 ms 1 app".split()
    assert cells(text, "libblas", "Libraries") == "30% 300 ms 0 300 ms 2".split()
    assert "caller: solve (70%) and pack (30%)." in " ".join(text.split())
    assert [row["kind"] for row in data["hotFunctions"]] == ["compute", "compute", "io"]
    assert cells(text, "pack", "Hot functions")[-3:] == ["file", "I/O", "app"]
    for markup in "markdown", "html":
        assert "in dgemm" in report.text(sampled, "--format", markup)


def test_a_region_narrows_them(report, sampled):
    data = report.json(sampled, "--region", "halo")
    assert [(row["function"], row["time"] / MS) for row in data["hotFunctions"]] == [
        ("pack", 200), ("(unnamed) in dgemm", 100)]
    assert [row["time"] / MS for row in data["hotLibraries"]] == [200, 100]
    assert cells(report.text(sampled, "--region=halo"), "pack", "Hot functions in halo")[0] == "67%"
    stacks = read_folded(report.text(sampled, "--region=halo", "--format=folded"))
    assert stacks == {
        ("main", "pack"): 200 * MS,
        ("main", "pack", "dgemm", "[libblas.so.3.11]"): pytest.approx(100 * MS, rel=0.001)}


def test_a_region_inside_another_that_matches_counts_once(report, app, tmp_path):
    path = write_samples(tmp_path / "run.json", [
        Sample([app["solve"]], 100, regions=["r1"]),
        Sample([app["pack"]], 50, regions=["r1", "r2"]),
        Sample([app["main"]], 500)])
    edited(path, lambda data: data.update(regionTree=[
        {"id": at, "parent": at - 1, "name": name, "inclusiveTime": MS}
        for at, name in enumerate(["Global", "r1", "r2"])]))
    rows = report.json(path, "--region=r*")["hotFunctions"]
    assert [row["time"] / MS for row in rows] == [100, 50]


def test_folded_stacks(report, sampled):
    assert read_folded(report.text(sampled, "--format=folded")) == {
        ("main", "solve"): 500 * MS, ("main", "pack"): 200 * MS,
        ("main", "solve", "dgemm", "[libblas.so.3.11]"): 200 * MS,
        ("main", "pack", "dgemm", "[libblas.so.3.11]"): 100 * MS}
    assert "only for the report of a run" in report.error("scaling", sampled, "--format=folded")


@pytest.mark.parametrize("name", ["a;b", "two words", "a\nb 5\nc", "step 2", "end ", "<i>\x1b[2J"])
def test_any_name_stays_one_frame(report, app, tmp_path, name):
    path = write_samples(tmp_path / "run.json", [Sample([app["main"], app["solve"]], 100)])
    run(["objcopy", "--redefine-sym", f"solve={name}", app.path])
    assert report.json(path)["hotFunctions"][0]["function"] == name
    ((stack, time),) = read_folded(report.text(path, "--format=folded")).items()
    assert (len(stack), stack[1][0], time) == (2, name[0], 100 * MS)
    assert "\x1b" not in report.text(path) and "<i>\x1b" not in report.text(path, "--format=html")
    assert "<td data-words><i>" not in report.text(path, "--format=html")


def test_the_hottest_line_has_the_most_over_its_instructions(report, app, tmp_path):
    line = 1 + next(at for at, text in enumerate(SOURCE.read_text().splitlines()) if "@hot" in text)
    table = run(["objdump", "--dwarf=decodedline", app.path]).stdout
    start = {int(number): int(address, 16)
             for number, address in re.findall(r"named\.c +(\d+) +(0x\w+)", table)}
    path = write_samples(tmp_path / "run.json", [
        Sample([app["solve"]], ms, instruction=at)
        for ms, at in ((40, start[line - 1]), (30, start[line]), (30, start[line] + 1))])
    (row,) = report.json(path)["hotFunctions"]
    assert (row["file"], row["line"]) == (str(SOURCE), line)
    assert cells(report.text(path), "solve", "Hot functions")[-1] == f"named.c:{line}"


def test_stubs_and_stripped_code_take_no_neighbours_name(report, blas, tmp_path):
    sections = run(["readelf", "-SW", blas.path]).stdout
    stubs = int(re.search(r" \.plt +PROGBITS +(\w+)", sections)[1], 16)
    path = write_samples(tmp_path / "run.json", [
        Sample([blas["hidden"]], 200), Sample([(blas, stubs)], 100)])
    assert [row["function"] for row in report.json(path)["hotFunctions"]] == [
        "(unnamed) in libblas", "(PLT stubs)"]


@pytest.mark.parametrize("change, note", [
    (lambda path: path.unlink(), "cannot be read"),
    (lambda path: build(path, "-O2"), "was rebuilt")])
def test_another_build_gives_offsets_but_converted_json_keeps_names(
        report, app, sampled, tmp_path, change, note):
    kept = tmp_path / "kept.json"
    kept.write_text(report.text(sampled, "--format=json"))
    before = report.json(sampled)
    shutil.copy(app.path, tmp_path / "moved")
    change(app.path)

    data = report.json(sampled)
    assert {row["function"] for row in data["hotFunctions"] if row["module"] == "app"} == {
        f"app+{app.symbols[name]:#x}" for name in ("solve", "solve.part.0", "pack")}
    assert [note in text for text in data["hotNotes"]] == [True]
    assert note in " ".join(report.text(sampled).partition("Hot functions")[0].split())
    assert note in run([report.program, sampled, "--format=folded"]).stderr
    for again in report.json(kept), report.json(sampled, "--binaries", tmp_path / "moved"):
        assert (again["hotFunctions"], again["hotNotes"]) == (before["hotFunctions"], [])


@pytest.mark.parametrize("own_ms, advised", [(500, True), (20, False)])
def test_debug_information_is_advised_only_where_it_would_help(report, blas, tmp_path, own_ms,
                                                               advised):
    app = build(tmp_path / "app")
    path = write_samples(tmp_path / "run.json", [
        Sample([app["solve"]], own_ms), Sample([app["solve"], blas["dgemm_"]], 500)])
    top, _, rest = " ".join(report.text(path).split()).partition("Hot functions")
    assert ("app has no line numbers. Build it with -g" in top) == advised
    assert top.count("line numbers") + rest.count("line numbers") == advised


def test_few_samples_do_not_look_precise(report, app, tmp_path):
    def text(period_ms):
        return report.text(write_samples(tmp_path / "run.json", period_ms=period_ms, samples=[
            Sample([app["solve"]], 1234), Sample([app["pack"]], 766)]))

    assert cells(text(1), "solve", "Hot functions")[:3] == ["62%", "1.2", "s"]
    assert cells(text(80), "solve", "Hot functions")[0] == "60%"
    assert "25 samples, so a share may be off by 20 points" in " ".join(text(80).split())
    assert "too few samples" in text(400) and "solve" not in text(400)


@pytest.mark.parametrize("ms, said", [(500, ["50%"]), (950, [])])
def test_time_without_samples_is_not_passed_over(report, app, tmp_path, ms, said):
    text = report.text(write_samples(tmp_path / "run.json", [Sample([app["solve"]], ms)]))
    assert re.findall(r"samples cover only (\S+) of the useful time", text) == said


def test_a_file_without_samples_says_so(report, tmp_path):
    path = write_run(tmp_path / "old.json", barrier(10, 10))
    assert "No hot functions: the file has no samples." in report.text(path)
    assert report.json(path)["hotFunctions"] is None
    assert "old.json: there are no stacks to fold: the file has no samples" in report.error(
        path, "--format=folded")


def test_damaged_stacks_are_left_out(report, app, tmp_path):
    def node(number, caller):
        return {"id": number, "callerId": caller, "kind": "compute", "moduleId": "m0",
                "codeOffset": app.symbols["pack"], "time": MS, "inclusiveTime": MS}

    path = write_samples(tmp_path / "run.json", [Sample([app["main"], app["solve"]], 100)])
    circles = [node(10, 11), node(11, 10), node(12, 12), node(13, 11)]
    edited(path, lambda data: data["sampledStacks"].extend([*circles, node(20, 99)]))
    result = run([report.program, path, "--format=folded"])
    assert read_folded(result.stdout) == {("main", "solve"): 100 * MS, ("[unknown]", "pack"): MS}
    assert "4 of its rows have no outermost caller" in result.stderr

    edited(path, lambda data: data["sampledStacks"].extend(
        node(number, number - 1) for number in range(100, 20000)))
    data = report.json(path)
    assert [row["function"] for row in data["hotFunctions"]] == ["solve"]
    assert "damaged" in data["hotNotes"][0]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", []), ("gcc", ["-s", "-rdynamic"]), ("clang", [])])
def test_a_real_run_has_openmp_bodies_under_their_function(talp, report, tmp_path, compiler, flags):
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed")
    program = talp.compile("report/bodies.c", "-O2", "-fopenmp", *flags, compiler=compiler)
    _, result = talp.measure([program], tmp_path, env={"OMP_WAIT_POLICY": "passive"})
    serial, parallel = map(float, result.stdout.split())
    rows = report.json(tmp_path / "report.json")["hotFunctions"][:2]
    assert {row["function"]: row["time"] / 1e9 for row in rows} == pytest.approx(
        {"prepare": serial, "relax": parallel}, abs=0.1)
    lines = (PROGRAMS / "report/bodies.c").read_text().splitlines()
    assert flags or all(lines[row["line"] - 1].endswith("/* loop */") for row in rows)


def with_job(path, samples, work=0, **job):
    """The samples, in a job on 2 CPUs whose main thread is blocked for a second, and works."""
    data = json.loads(write_samples(path, samples).read_text())
    write_job(path, [divided(rank(1000 + work), blocked=1000)], allocatedCpus=2, **job, tables={
        key: rows for key, rows in data.items() if key.startswith("sampled") or key == "run"})
    return path


@pytest.mark.parametrize("delegated, work, functions", [
    (1000, 0, ["solve"]), (100, 0, ["pack", "solve"]), (1000, 500, ["pack", "solve"])])
def test_a_wait_for_workers_is_no_hot_function(report, app, tmp_path, delegated, work, functions):
    path = with_job(tmp_path / "run.json", [
        Sample([app["main"], app["pack"]], 1000, kind="blocked"), Sample([app["solve"]], 900)],
        work, delegatedTime=delegated * MS, otherComputeTime=900 * MS)
    assert [row["function"] for row in report.json(path)["hotFunctions"]] == functions
    assert {stack[-1] for stack in read_folded(report.text(path, "--format=folded"))} == \
        set(functions)


def test_a_script_has_no_hot_functions_of_its_children(report, app, tmp_path):
    path = with_job(tmp_path / "run.json", [Sample([app["main"]], 1000, kind="blocked")],
                    delegatedTime=1000 * MS, otherComputeTime=2000 * MS, childCpuTime=2000 * MS)
    assert "child processes, which are not sampled" in " ".join(report.text(path).split())


@pytest.mark.parametrize("program, cure", [("python3.11", "Use processes"), ("app", "Hold locks")])
def test_threads_of_python_wait_for_its_lock(report, tmp_path, program, cure):
    module = build(tmp_path / program)
    path = with_job(tmp_path / "run.json", [Sample([module["solve"]], 1000)],
                    delegatedTime=1000 * MS, otherComputeTime=1000 * MS, otherBlockedTime=1000 * MS)
    (finding,) = report.json(path)["diagnosis"]["findings"]
    assert finding["advice"].startswith(cure)


def test_unnamed_code_that_lost_its_caller_did_not_change(report, app, blas, tmp_path):
    base = write_samples(tmp_path / "base.json",
                         [Sample([app["main"], blas["dgemm_"], blas["hidden"]], 500)])
    new = write_samples(tmp_path / "new.json", [Sample([blas["hidden"]], 900)])
    assert cells(report.text("compare", base, new), "unnamed code of libblas")[:4] == \
        "500 ms 900 ms".split()


def test_a_writer_is_named_if_only_its_file_s_closing_was_sampled(report, app, blas, tmp_path):
    """The only function above both is not the program's own, as is so of a stripped main."""
    libz = build(tmp_path / "libz.so.1", "-shared", "-fPIC")
    path = write_samples(tmp_path / "run.json", [
        Sample([blas["dgemm_"], app["solve"], libz["hidden"]], 950),
        Sample([blas["dgemm_"], app["pack"]], 50, kind="io")])
    edited(path, lambda data: data["Process"]["Global"][0].update(
        divided(rank(1000, 0), io=50, written=1 << 20, calls=10)))
    finding = report.json(path)["diagnosis"]["findings"][0]
    assert (finding["title"], finding["function"]) == ("Formatting and writing output", "solve")
