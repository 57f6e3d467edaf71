"""Placement of real processes on CPUs 0 and 1 of synthetic topologies."""

import ctypes.util
import json
import os
import re
import signal
import sys

import pytest

from harness import finish, load_json, run, start

pytestmark = pytest.mark.skipif(
    not {0, 1} <= os.sched_getaffinity(0) or not ctypes.util.find_library("hwloc"),
    reason="needs hwloc, and CPUs 0 and 1")

TWO_CORES = "pack:1 core:2 pu:1"
EIGHT_CORES = "pack:2 core:4 pu:1"
PAIRED = "pack:1 core:2 pu:2"  # CPUs 0 and 1 are one core

# Four cores, of which a cgroup allows two.
CONFINED = """<?xml version="1.0" encoding="UTF-8"?>
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0xf" complete_cpuset="0xf" allowed_cpuset="0x3"
 nodeset="0x1" complete_nodeset="0x1" allowed_nodeset="0x1">
<object type="NUMANode" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x1"
 complete_nodeset="0x1"/>
""".replace("\n ", " ") + "".join(
    f'<object type="PU" os_index="{cpu}" cpuset="{1 << cpu:#x}" complete_cpuset="{1 << cpu:#x}" '
    'nodeset="0x1" complete_nodeset="0x1"/>\n' for cpu in range(4)) + "</object>\n</topology>\n"


@pytest.fixture(autouse=True)
def every_component(monkeypatch):
    """With a list of components, hwloc ignores the variables that give it a topology."""
    monkeypatch.delenv("HWLOC_COMPONENTS", raising=False)


def verdicts(report):
    return {row["problem"]: (row["ranks"], row["numThreads"], row["numPlaces"])
            for row in report["placement"]}


def place(talp, folder, cpus, settings, command, launcher=(), flags=""):
    """Only the monitored processes see the topology and the CPUs, not their launcher."""
    words = ["env", "-u", "SLURM_CPUS_ON_NODE", *settings, "taskset", "-c", cpus]
    return talp.measure(command, folder, [*launcher, *words], flags + " --talp-print-summary")


def synthetic(topology):
    return [f"HWLOC_SYNTHETIC={topology}"]


def ranks_program(talp, mpi):
    return [talp.compile("counters/placed.c", "-DWITH_MPI", mpi=mpi)]


@pytest.mark.parametrize("topology, cpus, ranks, expected, advice", [
    (TWO_CORES, "0,1", 2, {}, None),
    (TWO_CORES, "0,1", 3, {"oversubscribed": ("0-2", 3, 2)}, "fewer ranks"),
    (TWO_CORES, "1", 2, {"ranksOverlap": ("0-1", 2, 1), "idleCores": ("0-1", 2, 1)}, "--bind-to"),
    (PAIRED, "0,1", 2, {"sharedCores": ("0-1", 2, 1), "idleCores": ("0-1", 2, 1)}, "--map-by"),
    (EIGHT_CORES, "0,1", 2, {"idleCores": ("0-1", 2, 2)}, "leave 6 idle"),
])
def test_ranks(talp, mpich, tmp_path, topology, cpus, ranks, expected, advice):
    report, result = place(talp, tmp_path, cpus, synthetic(topology), ranks_program(talp, mpich),
                           mpich.launcher(ranks))
    assert verdicts(report) == expected
    assert result.stderr.count("Placement:") == len(expected)
    assert advice is None or advice in " ".join(result.stderr.split())


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("threads, bound_to, masks, expected", [
    (2, [], "0,1*2", {}),
    (3, [], "0,1*3", {"threadsOutnumber": ("0", 3, 2)}),
    (2, ["1"], "1*2", {"threadsOverlap": ("0", 2, 1), "idleCores": ("0", 2, 1)}),
])
def test_threads(talp, tmp_path, compiler, threads, bound_to, masks, expected):
    program = talp.compile("counters/placed.c", "-fopenmp", compiler=compiler)
    report, _ = place(talp, tmp_path, "0,1", [*synthetic(TWO_CORES), f"OMP_NUM_THREADS={threads}"],
                      [program, *bound_to])
    assert verdicts(report) == expected
    assert report["processes"][0]["threadCpusets"] == masks


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("binding, masks, expected", [
    ("spread", "0;1", set()),
    ("master", "0*2", {"threadsOverlap", "idleCores"}),
])
def test_threads_bound_by_the_runtime(talp, tmp_path, compiler, binding, masks, expected):
    program = talp.compile("counters/placed.c", "-fopenmp", compiler=compiler)
    settings = ["OMP_NUM_THREADS=2", "OMP_PLACES={0},{1}", f"OMP_PROC_BIND={binding}"]
    report, _ = place(talp, tmp_path, "0,1", synthetic(TWO_CORES) + settings, [program])
    assert report["processes"][0]["threadCpusets"] == masks
    assert set(verdicts(report)) == expected


def test_each_process_has_its_cores_and_one_rank_finds_them(talp, mpich, tmp_path):
    topology = "pack:2 numa:2 core:1 pu:2(indexes=0,4,2,6,3,7,1,5)"
    own_cpu = ["sh", "-c", 'exec taskset -c "$PMI_RANK" "$@"', "sh"]
    report, _ = talp.measure(
        ranks_program(talp, mpich), tmp_path,
        [*mpich.launcher(2), *own_cpu, "env", "LD_DEBUG=files", "LD_DEBUG_OUTPUT=loader",
         *synthetic(topology)])
    found = [[row[key] for key in ("cpuset", "cores", "numaNodes", "packages")]
             for row in report["processes"]]
    assert found == [["0", "0", "0", "0"], ["1", "2", "2", "1"]]
    logs = [path.read_text() for path in tmp_path.glob("loader.*")]
    assert sum(bool(re.search(r"libhwloc.*dynamically loaded by talp-topology", log))
               for log in logs) == 1


def test_nodes_are_judged_apart_and_without_process_records(talp, mpich, tmp_path):
    flags = f"--talp --talp-output-file={tmp_path}/r.json"
    run([*mpich.launcher(6, nodes=2), "taskset", "-c", "0,1", *talp.preload(flags),
         *synthetic(TWO_CORES), *ranks_program(talp, mpich)])
    report = load_json(tmp_path / "r.json")
    assert not report["processes"]
    assert verdicts(report) == {"oversubscribed": ("0-2", 6, 4)}
    assert [row["numNodes"] for row in report["placement"] + report["topologies"]] == [2, 2]
    assert "on 1 more node" in " ".join(run([talp.talp_report, tmp_path / "r.json"]).stdout.split())


def test_the_real_topology_under_each_mpi(talp, mpi, tmp_path):
    report, _ = place(talp, tmp_path, "0", [], ranks_program(talp, mpi), mpi.launcher(2))
    assert verdicts(report)["ranksOverlap"] == ("0-1", 2, 1)
    assert [row["cores"] for row in report["processes"]] == ["0", "0"]


def test_what_the_job_was_not_given_is_not_idle(talp, mpich, tmp_path):
    (tmp_path / "node.xml").write_text(CONFINED)
    for settings in ([f"HWLOC_XMLFILE={tmp_path}/node.xml"],
                     [*synthetic("core:4 pu:1"), "SLURM_CPUS_ON_NODE=2"]):
        report, _ = place(talp, tmp_path, "0,1", settings, ranks_program(talp, mpich),
                          mpich.launcher(2))
        assert verdicts(report) == {}
        assert [(row["cores"], row["usableCores"]) for row in report["topologies"]] == [
            ("0;1;2;3", 2)]


def test_a_rank_that_reports_alone_calls_no_core_idle(talp, mpich, tmp_path):
    flags = f"--talp --talp-partial-output --talp-summary=all --talp-output-file={tmp_path}/%p.json"
    run([*mpich.launcher(2), "taskset", "-c", "0,1", *talp.preload(flags), *synthetic(TWO_CORES),
         *ranks_program(talp, mpich)])
    reports = [load_json(path) for path in tmp_path.glob("*.json")]
    assert [(verdicts(each), each["processes"][0]["cores"]) for each in reports] == [
        ({}, "0,1")] * 2


@pytest.mark.quick
def test_without_hwloc_cores_are_unmeasured_and_cpus_still_judged(talp, tmp_path):
    (tmp_path / "libhwloc.so.15").write_text("this hides the installed library" * 9)
    report, result = place(talp, tmp_path, "1", [f"LD_LIBRARY_PATH={tmp_path}"],
                           [talp.compile("counters/visits.c", link=True), 1], flags="--talp-cpus=2")
    assert verdicts(report) == {"threadsOutnumber": ("0", 2, 1)}
    assert [report["processes"][0][key] for key in ("cpuset", "cores")] == ["1", "unmeasured"]
    assert "warning" not in result.stderr


def test_the_application_loads_no_hwloc(talp, tmp_path):
    report, result = place(talp, tmp_path, "0,1", ["OMP_PROC_BIND=true"],
                           ["env", "LD_DEBUG=files", talp.compile("counters/placed.c", "-fopenmp")])
    assert report["processes"][0]["cores"] != "unmeasured"
    assert "libgomp" in result.stderr and "libhwloc" not in result.stderr


def test_a_hwloc_that_crashes_costs_only_the_cores(talp, tmp_path):
    (tmp_path / "crash.c").write_text("__attribute__((constructor)) void f(void) { abort(); }")
    run(["gcc", "-shared", "-fPIC", "-include", "stdlib.h", "crash.c", "-o", "libhwloc.so.15"],
        cwd=tmp_path)
    report, result = place(talp, tmp_path, "1", [f"LD_LIBRARY_PATH={tmp_path}"],
                           [talp.compile("counters/visits.c", link=True), 1])
    assert report["processes"][0]["cores"] == "unmeasured"
    assert "talp-topology was killed" in result.stderr


def test_a_killed_process_has_cpus_but_no_cores(talp, tmp_path):
    waiting = ("import ctypes, time; ctypes.CDLL(None).talp_region_begin(b'wait');"
               "print(flush=True); time.sleep(100)")
    process = start(["taskset", "-c", "1", talp.talp_run, "-o", "r.json", "--talp-cpus=2",
                     sys.executable, "-c", waiting], cwd=tmp_path)
    process.stdout.readline()
    process.terminate()
    finish(process, -signal.SIGTERM)
    report = json.loads(
        run([talp.talp_report, "--format", "json", tmp_path / "r.json.partial"]).stdout)
    assert [report["processes"][0][key] for key in ("cpuset", "cores")] == ["1", "unmeasured"]
    assert verdicts(report) == {"threadsOutnumber": ("0", 2, 1)}
