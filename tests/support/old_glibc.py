"""A build of the library for a real glibc 2.28, conda-forge's, and programs that run on it."""

import os
import platform
import shlex
import shutil

import pytest

from harness import CHECKOUT, Install, run
from sanitized import BUILD_LIMIT_S, locked

PACKAGES = {"x86_64": "sysroot_linux-64=2.28", "aarch64": "sysroot_linux-aarch64=2.28"}
TARGETS = ("libtalp.so", "src/helpers/talp-topology", "src/helpers/talp-symbols")
# The system's own, which are only linked with.
OTHER_LIBRARIES = ("libdw.so", "libelf.so", "libstdc++.so.6")


def sysroot_in(folder):
    if not (folder / "conda-meta").exists():
        if not shutil.which("micromamba") or platform.machine() not in PACKAGES:
            pytest.skip("glibc 2.28 comes through micromamba, which is not installed")
        if run(["micromamba", "create", "-y", "-q", "-p", folder, "--override-channels", "-c",
                "conda-forge", PACKAGES[platform.machine()], "libgcc"], status=None,
               time_limit_s=BUILD_LIMIT_S).returncode:
            shutil.rmtree(folder, ignore_errors=True)
            pytest.skip("conda-forge's glibc 2.28 cannot be fetched")
    (sysroot,) = folder.glob("*-conda-linux-gnu/sysroot")
    return sysroot


class OldInstall(Install):
    """The library and its programs. talp-symbols does not start, for lack of a libdw there."""

    def __init__(self, build_dir, scratch):
        super().__init__(scratch / "prefix", scratch)
        self.include = CHECKOUT / "include/talp"
        home = build_dir / "glibc-2.28"
        with locked(home):
            sysroot = sysroot_in(home / "packages")
        (loader,) = sysroot.glob("lib64/ld-linux*")
        self.flags = [f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{sysroot}/lib64",
                      f"-Wl,--dynamic-linker={loader},--disable-new-dtags,-rpath,{sysroot}/lib64",
                      f"-Wl,-rpath,{home}/packages/lib"]
        folder = home / "build"
        with locked(home):
            if not (folder / "build.ninja").exists():
                self.configure(folder, sysroot, home / "others")
            run(["ninja", "-C", folder, f"-j{len(os.sched_getaffinity(0))}", *TARGETS],
                time_limit_s=BUILD_LIMIT_S)
        (self.prefix / "lib/talp").mkdir(parents=True)
        for target in TARGETS:
            shutil.copy(folder / target, self.prefix / ("lib/talp" if "/" in target else "lib"))
        self.library.with_name("libtalp.so.0").symlink_to(self.library.name)

    def configure(self, folder, sysroot, others):
        others.mkdir(exist_ok=True)
        for name in OTHER_LIBRARIES:
            shutil.copy(run(["gcc", f"-print-file-name={name}"]).stdout.strip(), others)
        compiling = [f"--sysroot={sysroot}", "-idirafter", "/usr/include"]
        linking = [*self.flags, f"-L{others}", "-Wl,--allow-shlib-undefined"]
        run(["meson", "setup", folder, CHECKOUT, "-Dtests=disabled", "-Dmpicc=", "-Dwerror=true",
             "-Dbuildtype=plain", f"-Dc_args={shlex.join(compiling)}",
             f"-Dc_link_args={shlex.join(linking)}"], time_limit_s=BUILD_LIMIT_S)

    def compile(self, source, *flags, **how):
        return super().compile(source, *self.flags, *flags, **how)
