"""Builds of talp under the sanitizers. Each is a folder within the build, made on first use."""

import contextlib
import fcntl
import functools
import os
import platform
import re
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import CHECKOUT, Install, run

BUILD_LIMIT_S = 1200

# The exit status of a process in which a sanitizer found something.
FAULT = 66

ADDRESS_FLAGS = ("-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all")


@dataclass(frozen=True)
class Sanitizer:
    name: str
    compiler: str
    flags: tuple
    runtime: str = ""
    optimization: str = "g"  # most of these builds take longer to make than to run

    @property
    def library(self):
        return run([self.compiler, f"-print-file-name={self.runtime}"]).stdout.strip()


# GCC's runtimes are shared libraries, so they can be preloaded into any program.
ADDRESS = Sanitizer("address", "gcc", ADDRESS_FLAGS, "libasan.so")
THREAD = Sanitizer("thread", "gcc", ("-fsanitize=thread",), "libtsan.so")
FUZZER = Sanitizer("fuzzer", "clang", (
    *ADDRESS_FLAGS, "-fsanitize=fuzzer-no-link",
    f"-fsanitize-coverage-ignorelist={CHECKOUT}/tests/fuzz/no_coverage.txt"), optimization="1")

OPTIONS = {
    "ASAN_OPTIONS": f"exitcode={FAULT}:detect_stack_use_after_return=1:verify_asan_link_order=0",
    "UBSAN_OPTIONS": f"exitcode={FAULT}:print_stacktrace=1",
    # The runtimes' own races are reported too, so races_of_ours() decides.
    # It would set its own handlers through our instrumented wrappers before it is ready.
    # It would also open debug files through them, so use addr2line on a report's offsets.
    "TSAN_OPTIONS": "exitcode=0:report_thread_leaks=0:history_size=4:use_sigaltstack=0:"
                    "handle_segv=0:handle_sigbus=0:handle_sigfpe=0:symbolize=0",
}


@functools.cache
def fixed_layout():
    """Words that turn address randomisation off where that is allowed: on kernels with 32 random
    bits, the sanitizers before LLVM 18 and GCC 14 crash at random as they start."""
    words = ["setarch", platform.machine(), "--addr-no-randomize"]
    return words if run([*words, "true"], status=None).returncode == 0 else []


def configure(folder, sanitizer):
    flags = shlex.join(sanitizer.flags)
    # -g1 gives the functions and lines of a stack, which is all that a report shows.
    run([*fixed_layout(), "meson", "setup", folder, CHECKOUT, "--libdir=lib", "-Dtests=enabled",
         f"-Doptimization={sanitizer.optimization}", "-Db_lundef=false",
         f"-Dc_args={flags} -g1 -fno-omit-frame-pointer", f"-Dc_link_args={flags}"],
        env={"CC": sanitizer.compiler}, time_limit_s=BUILD_LIMIT_S)


@contextlib.contextmanager
def locked(folder):
    """Tests in several processes may ask for the same build."""
    with open(f"{folder}.lock", "w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def clang_runtimes():
    return Path(run(["clang", "-print-resource-dir"]).stdout.strip()).rglob("libclang_rt.fuzzer*")


@functools.cache
def built(build_dir, sanitizer, *targets):
    """The folder, with these targets or all up to date."""
    if sanitizer.compiler == "clang" and not list(clang_runtimes()):
        pytest.skip("clang's sanitizers are not installed")
    folder = build_dir / f"sanitize-{sanitizer.name}"
    with locked(folder):
        if not (folder / "build.ninja").exists():
            configure(folder, sanitizer)
        run([*fixed_layout(), "ninja", "-C", folder, f"-j{len(os.sched_getaffinity(0))}", *targets],
            time_limit_s=BUILD_LIMIT_S)
    return folder


class SanitizedInstall(Install):
    """A copy of an install, with the library and its plugins replaced by sanitized ones. So are
    its helper programs, which have one thread, for AddressSanitizer."""

    def __init__(self, talp, build_dir, sanitizer, scratch):
        super().__init__(shutil.copytree(talp.prefix, scratch / "prefix", symlinks=True), scratch)
        self.sanitizer = sanitizer
        self.runtime = sanitizer.library
        places = {"libtalp.so": self.library}
        places.update({f"mpi/{path.name}": path for path in self.prefix.glob("lib/talp/mpi-*.so")})
        if sanitizer == ADDRESS:
            places.update({f"src/helpers/{path.name}": path
                           for path in self.prefix.glob("lib/talp/talp-*")})
        folder = built(build_dir, sanitizer, *places)
        for target, place in places.items():
            shutil.copy(folder / target, place)

    def preload(self, flags="--talp", first=(), before=(), after=(), leaks=False):
        """`first` comes before the sanitizer's runtime; the others before and after libtalp."""
        order = [*first, self.runtime, *before, self.library, *after]
        if self.sanitizer == THREAD:
            # Within its wrappers of sleeps and waits it ignores atomics, so ours must come first.
            samples = self.compile("hardening/safe_samples.c", "-shared", "-fPIC")
            order = [*first, samples, *before, self.library, *after, self.runtime]
        libraries = ":".join(map(str, order))
        options = [f"{name}={value}" for name, value in OPTIONS.items()]
        options.append(f"LSAN_OPTIONS=detect_leaks={int(leaks)}")
        return [*fixed_layout(), "env", *options, f"LD_PRELOAD={libraries}", f"DLB_ARGS={flags}"]


def is_ours(stack):
    """Whether the first frame that is not the sanitizer's or libc's is talp's."""
    modules = re.findall(r"^ +#\d+ .*\((\S+)\+0x\w+\)", stack, re.MULTILINE)
    callers = [module for module in modules if not module.startswith(("libtsan", "libc.so"))]
    return bool(callers) and callers[0].startswith(("libtalp.so", "mpi-"))


def races_of_ours(stderr):
    """ThreadSanitizer's reports in which talp is on every side. It cannot see how MPI and OpenMP
    order their own accesses, and its suppressions match any frame, so they would hide ours too."""
    background = re.compile(r"  (Thread T\d+ .*created|Mutex M\d+ .*created|Location|As if)")
    reports = re.findall(r"WARNING: ThreadSanitizer: .*?\nSUMMARY: [^\n]*", stderr, re.DOTALL)
    return [report for report in reports if all(
        is_ours(stack) for stack in report.split("\n\n")
        if "#0 " in stack and not background.match(stack))
        and "failed to restore the stack" not in report]


def workload(talp, compiler=None, mpi=None):
    """programs/hardening/workload.c; without a compiler or an MPI named, with no OpenMP."""
    flags = ["-fopenmp"] * bool(compiler or mpi) + ["-DWITH_MPI"] * bool(mpi)
    return talp.compile("hardening/workload.c", "-pthread", *flags, compiler=compiler, mpi=mpi,
                        link=True)
