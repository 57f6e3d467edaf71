"""The installed product: its files and symbols, and projects that build against it."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from harness import CHECKOUT, PROGRAMS, load_json, run

pytestmark = pytest.mark.shares_cpus

CONSUMERS = PROGRAMS / "consumers"
BUILD_LIMIT_S = 1200
AS_NEEDED = "-Wl,--as-needed"
TOOL_ENTRY_POINT = re.compile(r"ompt_start_tool|kokkosp_\w+|InitializeInjectionNvtx2"
                              r"|talpf(init|query|register)_?|__asan_default_options|dlclose")
WRAPPER = re.compile(r"(p?mpi[xr]?|gomp|omp|__kmpc)_\w+", re.IGNORECASE)
# Most have the default version, so that dlsym finds them for a sanitizer that stands before us.
LIBC_WRAPPER = re.compile(r"(pthread|thrd)_create|daemon|unshare|setns|capset|"
                          r"(__)?sigaction|(s|bsd_|(__)?sysv_)?signal|sigset|sigaltstack"
                          r"|(u|nano|clock_nano|thrd_)?sleep|sched_yield|p?poll|p?select|epoll_wait"
                          r"|epoll_pwait|__(poll|recv)_chk|pclose|pause"
                          r"|sig(suspend|(timed)?wait(info)?)"
                          r"|flock|(lockf|fcntl)(64)?|semop|msgrcv|getaddrinfo|connect|accept4?"
                          r"|recv(from|msg)?|send(to|msg)?"
                          r"|wait(pid|3|4|id)?|system|syscall|(pthread|thrd)_join|cnd_wait"
                          r"|pthread_barrier_wait|(pthread_cond|sem)_(timed|clock)?wait"
                          r"|(quick)?_[eE]xit|f?exec[lv](p?e?|eat)")
FILE_WRAPPER = re.compile(
    r"(__)?(p?(read|write)(64)?v?2?(64)?(v2)?|v?dprintf)(_chk)?|(__)?(f?|fre)open(at)?(64)?(_2)?"
    r"|(creat|mko?stemp|sendfile|f?truncate|(posix_)?fallocate|(__)?[fl]?x?stat(at)?)(64)?|statx"
    r"|(f|fdata|m)?sync(fs|_file_range)?|copy_file_range|close(from|_range)?|dup[23]"
    r"|(open|close)dir|(rename|(un|sym)?link|(mk|rm)dir|f?access)(at2?)?|remove|f?chdir")


def assert_monitored(program, mpi, folder, region="Global"):
    """Runs a consumer on 2 ranks with nothing but DLB_ARGS, and finds its 7 barriers a rank."""
    report = folder / f"{program.name}.json"
    run([*mpi.launcher(2), program], env={"DLB_ARGS": f"--talp --talp-output-file='{report}'"})
    found = load_json(report)
    assert found["resources"]["numMpiRanks"] == 2
    init_and_finalize = (0, 2) if region == "Global" else (0,)
    assert found["Application"][region]["numMpiCalls"] in [2 * (7 + n) for n in init_and_finalize]


def build_with_pkg_config(source, mpi, pkgconfig_dir, folder):
    flags = run(["pkg-config", "--cflags", "--libs", "talp"], {"PKG_CONFIG_PATH": pkgconfig_dir})
    program = folder / source.name.replace(".", "_")
    wrapper = mpi.wrapper("c" if source.suffix == ".c" else "fortran")
    run([wrapper, AS_NEEDED, source, *shlex.split(flags.stdout), "-o", program])
    return program


def build_with_cmake(project, mpi, folder, *settings):
    run(["cmake", "-GNinja", "-S", CONSUMERS / project, "-B", folder,
         f"-DCMAKE_EXE_LINKER_FLAGS={AS_NEEDED}", f"-DMPI_C_COMPILER={mpi.wrapper('c')}",
         f"-DMPI_Fortran_COMPILER={mpi.wrapper('fortran')}", *settings], time_limit_s=BUILD_LIMIT_S)
    run(["cmake", "--build", folder], time_limit_s=BUILD_LIMIT_S)


@pytest.mark.parametrize("source, region", [
    ("annotated.c", "barriers"), ("unannotated.c", "Global"), ("unannotated.f90", "Global")])
def test_linking_by_pkg_config_is_enough(talp, mpi, tmp_path, source, region):
    pkgconfig_dir = talp.library.parent / "pkgconfig"
    program = build_with_pkg_config(CONSUMERS / source, mpi, pkgconfig_dir, tmp_path)
    assert_monitored(program, mpi, tmp_path, region)


def test_linking_by_cmake_is_enough(talp, mpi, tmp_path):
    build_with_cmake("cmake", mpi, tmp_path, f"-DCMAKE_PREFIX_PATH={talp.prefix}")
    assert_monitored(tmp_path / "annotated_c", mpi, tmp_path, "barriers")
    assert_monitored(tmp_path / "unannotated_c", mpi, tmp_path)
    assert_monitored(tmp_path / "unannotated_f90", mpi, tmp_path)


def test_talp_stands_in_for_dlb_and_caliper_when_asked(talp, openmpi, tmp_path):
    compat = talp.library.parent / "talp/compat"
    build_with_cmake("stand_ins", openmpi, tmp_path, f"-DCMAKE_PREFIX_PATH={compat}")
    for name in ("by_dlb", "by_caliper", "by_pkg_config"):
        assert_monitored(tmp_path / name, openmpi, tmp_path, "barriers")


def test_talp_finds_its_plugins_when_linked_as_caliper(talp, openmpi, tmp_path):
    lib = talp.library.parent / "talp/compat/lib"
    run([openmpi.wrapper("c"), "-Wl,--no-as-needed", CONSUMERS / "unannotated.c", f"-L{lib}",
         f"-Wl,-rpath,{lib}", "-lcaliper"], cwd=tmp_path)
    assert_monitored(tmp_path / "a.out", openmpi, tmp_path)


@pytest.mark.alone
def test_the_guides_example_shows_its_imbalance(talp, openmpi, tmp_path):
    source = CHECKOUT / "doc/examples/imbalance.c"
    program = build_with_pkg_config(source, openmpi, talp.library.parent / "pkgconfig", tmp_path)
    run([*openmpi.launcher(2), talp.talp_run, "-o", "run.json", program], cwd=tmp_path)
    regions = load_json(tmp_path / "run.json")["Application"]
    # 0.6 and 1 on paper. On a busy machine every step overshoots, which evens the ranks out.
    assert regions["solve"]["mpiLoadBalance"] < regions["assemble"]["mpiLoadBalance"] - 0.1


@pytest.mark.quick
def test_the_promised_files_are_installed(talp):
    headers = ["talp.h", "dlb.h", "dlb_talp.h", "dlb_errors.h", "dlb_types.h", "dlbf_talp.h"]
    promised = ["bin/talp-run", "bin/talp-report", *(f"include/talp/{name}" for name in headers),
                "share/man/man1/talp-run.1", "share/man/man1/talp-report.1",
                "bin/talp-site", "share/man/man1/talp-site.1", "share/man/man7/talp.7",
                "share/doc/talp/COPYING"]
    assert [name for name in promised if not (talp.prefix / name).is_file()] == []


def test_the_source_folder_is_refused_as_the_prefix(tmp_path):
    result = run(["meson", "setup", tmp_path, CHECKOUT, f"--prefix={CHECKOUT}"], status=1)
    assert "the prefix is the source folder" in result.stdout


def test_the_man_pages_format_without_warnings(talp):
    if not shutil.which("man"):
        pytest.skip("man is not installed")
    for page in talp.prefix.glob("share/man/man*/*"):
        result = run(["man", "--warnings", "-l", page], env={"LC_ALL": "C", "MANWIDTH": 80})
        assert result.stderr == "", page


@pytest.mark.quick
@pytest.mark.parametrize("name", ["lib/libtalp.so", "bin/talp-run"])
def test_what_runs_in_the_job_needs_only_libc(talp, name):
    dynamic = run(["readelf", "-d", talp.prefix / name]).stdout
    needed = set(re.findall(r"\(NEEDED\).*\[(.*?)[.-]", dynamic))
    # The loader, and two libraries that were apart from libc before glibc 2.34.
    assert needed - {"ld", "ld64", "libdl", "libpthread"} == {"libc"}


def declared_symbols(include, folder):
    """What the installed C headers declare and do not define, according to the compiler."""
    headers = [path for path in sorted(include.rglob("*.h")) if not path.name.startswith("dlbf")]
    (folder / "all.c").write_text("".join(f'#include "{path}"\n' for path in headers))
    tree = run(["clang", "-fsyntax-only", "-Xclang", "-ast-dump", "-fno-color-diagnostics",
                f"-I{include}", folder / "all.c"]).stdout
    declared = set()
    current_file = ""
    for line in tree.splitlines():
        # The dump names a file only where it changes.
        current_file = [current_file, *re.findall(r"[< ](/[^<>:]+):\d+:\d+", line)][-1]
        found = re.match(r"[|`]-(?:Function|Var)Decl .*? (\w+) '.*'(.*)", line)
        if found and current_file.startswith(str(include)) and " implicit " not in line:
            if "static" not in found[2]:
                declared.add(found[1])
    return declared


@pytest.mark.quick
def test_the_library_exports_its_headers_and_hides_its_wrappers_from_the_linker(talp, tmp_path):
    linkable, hidden = set(), set()
    table = run(["readelf", "--dyn-syms", "--wide", talp.library]).stdout
    # Defined in a numbered section and visible to others; one @ marks a non-default version.
    exported = r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +(?:\[.*\] +)?\d+ (\w+)(@*)"
    for name, ats in re.findall(exported, table):
        (hidden if ats == "@" else linkable).add(name)
    declared = declared_symbols(talp.include, tmp_path)
    assert "dlb_monitoring_region_start" in declared
    linkable = {name for name in linkable
                if not LIBC_WRAPPER.fullmatch(name) and not FILE_WRAPPER.fullmatch(name)}
    assert {name for name in linkable if not TOOL_ENTRY_POINT.fullmatch(name)} == declared
    assert {"MPI_Init", "PMPI_Init", "mpi_init_"} <= hidden
    assert [name for name in hidden if not WRAPPER.fullmatch(name)
            and not LIBC_WRAPPER.fullmatch(name) and not FILE_WRAPPER.fullmatch(name)] == []


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A release made by `meson dist` from the files as they are now, committed or not."""
    clone = tmp_path_factory.mktemp("clone")
    git = ["git", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgSign=false"]
    for command in ([*git, "init"], [*git, f"--work-tree={CHECKOUT}", "add", "--all"],
                    [*git, "commit", "--no-verify", "-m", "Release"], [*git, "reset", "--hard"],
                    ["meson", "setup", "build"],
                    ["meson", "dist", "-C", "build", "--no-tests", "--formats", "gztar"]):
        run(command, cwd=clone, time_limit_s=BUILD_LIMIT_S)
    (made,) = clone.glob("build/meson-dist/*.tar.gz")
    return made


def path_with_only(mpi, folder):
    """A PATH on which the other MPI's commands, and the unsuffixed ones, do not exist."""
    folder.mkdir()
    for command in Path("/usr/bin").iterdir():
        is_mpi = re.match(r"mpi|ompi|orte|opal", command.name)
        if not is_mpi or command.name.endswith(f".{mpi.name}"):
            (folder / command.name).symlink_to(command)
    for tool in ("meson", "ninja"):
        if not (folder / tool).exists():
            (folder / tool).symlink_to(shutil.which(tool))
    return folder


def test_a_release_built_with_one_mpi_works_after_it_is_moved(talp, archive, mpi, tmp_path):
    """For MPICH it is the monitor alone, built where no library can be found."""
    is_alone = mpi.name == "mpich"
    libdir = {"openmpi": "lib", "mpich": "lib64/deeper"}[mpi.name]
    source, prefix, moved = tmp_path / "source", tmp_path / "prefix", tmp_path / "new place"
    source.mkdir()
    run(["tar", "-xf", archive, "--strip-components=1", "-C", source])
    env = {"PATH": path_with_only(mpi, tmp_path / "commands")}
    if is_alone:
        env["PKG_CONFIG_LIBDIR"] = tmp_path
    run(["meson", "setup", "build", f"--prefix={prefix}", f"--libdir={libdir}", "-Dtests=disabled",
         "-Dbuildtype=plain", *["-Dreport=disabled"] * is_alone], env, source,
        time_limit_s=BUILD_LIMIT_S)
    run(["meson", "install", "-C", "build"], env, source, time_limit_s=BUILD_LIMIT_S)
    shutil.rmtree(source)
    os.rename(prefix, moved)
    assert {path.name for path in (moved / libdir / "talp").glob("*mpi*.so")} == {
        f"mpi-{mpi.name}.so", "mpi-standard.so"}

    plain = tmp_path / "plain"
    run([mpi.wrapper("c"), CONSUMERS / "unannotated.c", "-o", plain])
    run([*mpi.launcher(2), moved / "bin/talp-run", "-o", "run.json", plain], cwd=tmp_path)
    assert load_json(tmp_path / "run.json")["resources"]["numMpiRanks"] == 2
    reader = talp.talp_report if is_alone else moved / "bin/talp-report"
    assert "efficiency" in run([reader, tmp_path / "run.json"]).stdout
    assert (os.listdir(moved / "bin") == ["talp-run"]) == is_alone
    assert ("has no talp-report" in run([moved / "bin/talp-run", "--help"]).stdout) == is_alone

    linked = build_with_pkg_config(CONSUMERS / "annotated.c", mpi, moved / libdir / "pkgconfig",
                                   tmp_path)
    assert_monitored(linked, mpi, tmp_path, "barriers")
    build_with_cmake("cmake", mpi, tmp_path / "consumer", f"-Dtalp_DIR={moved / libdir}/cmake/talp")
    assert_monitored(tmp_path / "consumer/annotated_c", mpi, tmp_path, "barriers")
