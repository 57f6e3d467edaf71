# shellcheck shell=bash
# The packages that ./run needs, by their Debian names, and their installation.
# Each comes with a check, so that a copy from a module or another package manager counts too.
#   need PACKAGE CHECK...   nothing runs without it
#   want PACKAGE CHECK...   without it, a part is not built or its tests are skipped

build_packages() {
    need gcc has cc
    need libc6-dev has_header stdio.h
    need meson has meson
    need ninja-build has ninja
    need pkg-config has pkg-config
    need python3 has python3
    need libjansson-dev has_header jansson.h
    need libsqlite3-dev has_header sqlite3.h
    need libdw-dev has_header elfutils/libdwfl.h
}

demo_packages() {
    build_packages
    need libopenmpi-dev mpi_suffix
    need openmpi-bin mpi_suffix
}

# Everything that the build can make use of.
full_build_packages() {
    build_packages
    want libopenmpi-dev has mpicc.openmpi mpif90.openmpi
    want openmpi-bin has mpirun.openmpi
    want libmpich-dev has_debian_package libmpich-dev
    want mpich has mpicc.mpich mpirun.mpich
    need g++ has g++
    need gfortran has gfortran
    need clang has clang
    need libomp-dev has_clang_header omp-tools.h
    need libhwloc-dev has_header hwloc.h
    need libpapi-dev has_header papi.h
    need libcunit1-dev has_header CUnit/CUnit.h
    want libopen-trace-format2-dev has_header otf2/otf2.h
}

bench_packages() {
    full_build_packages
}

# The applications that both the tests and ./run apps use.
application_packages() {
    want lammps has lmp
    want gromacs has gmx gmx_mpi
    want hpcc has hpcc
    want openfoam has icoFoam
    want openfoam-examples test -d /usr/share/doc/openfoam-examples/examples
    want python3-mpi4py has_module mpi4py
}

apps_packages() {
    full_build_packages
    application_packages
    want time test -x /usr/bin/time
    want cp2k has cp2k.psmp
    want cp2k-data test -d /usr/share/cp2k
    want python3-h5py-mpi has_debian_package python3-h5py-mpi
    want python3-numpy has_module numpy
    # This becomes the system's BLAS.
    want libopenblas0-pthread has_debian_package libopenblas0-pthread
}

test_packages() {
    full_build_packages
    application_packages
    need binutils has nm readelf
    need cmake has cmake
    need make has make
    need time test -x /usr/bin/time
    need git has git
    need python3-pytest has_module pytest
    need python3-pytest-xdist has_module xdist
    need python3-numpy has_module numpy
    need python3-yaml has_module yaml
    # Before LLVM 14 as Debian 12 packs it, the sanitizers came with clang itself.
    want libclang-rt-dev has_sanitizers
    want locales test -f /usr/share/i18n/locales/de_DE
    want valgrind has valgrind
    want otf2-tools has otf2-print
    want man-db has man
    want gdb has gdb
    want python3-dev test -x /usr/bin/python3-config
    want lammps-examples test -d /usr/share/lammps/examples
    want lammps-data test -d /usr/share/lammps/potentials
    want libtrilinos-kokkos-dev has_kokkos
    want chromium has chromium
    want chromium-sandbox has_chromium_sandbox
    want munge has_daemon munged
    want slurmctld has_daemon slurmctld
    want slurmd has_daemon slurmd
    want slurm-client has sbatch
    want iproute2 has_daemon ip
    # Either will do, and Debian lets only one be installed.
    want environment-modules has_modules
    want firefox-esr has firefox-esr
    want prometheus has prometheus promtool
    want prometheus-node-exporter has prometheus-node-exporter
    want influxdb has influxd
    want curl has curl
}

lint_packages() {
    full_build_packages
    need git has git
    need clang-format has clang-format
    need clang-tidy has clang-tidy
    need shellcheck has shellcheck
    need flake8 has_module flake8
    need mypy has_module mypy
}

# For the GNU triplet in $triplet, and Debian's name of that processor in $architecture.
cross_packages() {
    need "gcc-${triplet:?}" has "$triplet-gcc"
    need "g++-$triplet" has "$triplet-g++"
    need "gfortran-$triplet" has "$triplet-gfortran"
    need "libc6-dev-${architecture:?}-cross" test -f "/usr/$triplet/include/stdio.h"
}

has() {
    type -P "$@"
}

has_daemon() {
    PATH=$PATH:/usr/sbin:/sbin has "$1"
}

has_modules() {
    has modulecmd || test -x /usr/share/lmod/lmod/libexec/lmod
}

# A user's Chromium needs this helper where there are no user namespaces, as in a chroot.
has_chromium_sandbox() {
    test -u /usr/lib/chromium/chrome-sandbox || unshare -U true
}

has_header() {
    echo "#include <$1>" | cc -E -x c -
}

has_kokkos() {
    [ -n "$(find /usr/include -maxdepth 2 -name Kokkos_Core.hpp)" ]
}

has_clang_header() {
    echo "#include <$1>" | clang -E -x c -
}

has_module() {
    "${python:?}" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$1'))"
}

has_sanitizers() {
    find "$(clang -print-resource-dir)/" -name 'libclang_rt.asan*' | grep .
}

has_debian_package() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1")" = installed ]
}

# Prints the ending that names a working compiler wrapper and the launcher of the same MPI.
mpi_suffix() {
    local suffix
    for suffix in .openmpi .mpich ''; do
        if has "mpirun$suffix" && echo '#include <mpi.h>' | "mpicc$suffix" -E -x c -; then
            echo "$suffix" >&3
            return
        fi
    done 3>&1 >/dev/null 2>&1
    return 1
}

need() {
    "${@:2}" >/dev/null 2>&1 || needed+=("$1")
}

want() {
    "${@:2}" >/dev/null 2>&1 || wanted+=("$1")
}

# Leaves in `offered` those of `wanted` that this release has, or all while apt has no lists.
find_offered() {
    local package
    offered=()
    for package in "${wanted[@]}"; do
        if [ -z "$(apt-get indextargets 'Identifier: Packages')" ] ||
            [[ $(LC_ALL=C apt-cache policy "$package") == *"Candidate: "[0-9]* ]]; then
            offered+=("$package")
        fi
    done
}

# Debian starts these with their packages, but the tests start their own. The first argument is
# sudo or env, and the others are what has just been installed.
stop_daemons() {
    local package
    for package in slurmd slurmctld munge prometheus prometheus-node-exporter influxdb; do
        [[ " ${*:2} " == *" $package "* ]] || continue
        say "stopping and disabling the service $package, which the tests do not use"
        "$1" service "$package" stop >/dev/null 2>&1 || true
        "$1" update-rc.d "$package" disable >/dev/null 2>&1 || true
    done
}

install_missing() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300) offered
    find_offered
    [ $((${#needed[@]} + ${#offered[@]})) -gt 0 ] || return 0
    if [ "$(id -u)" != 0 ]; then
        has sudo >/dev/null || return 0
        apt=(sudo "${apt[@]}")
    fi
    say "installing missing packages with ${apt[0]/env/apt-get}:" "${needed[@]}" "${offered[@]}"
    # One stale source makes the update fail, and the others may still do.
    "${apt[@]}" update || true
    find_offered
    quietly "${apt[@]}" install -y --no-install-recommends "${needed[@]}" "${offered[@]}" || true
    stop_daemons "${apt[0]}" "${offered[@]}"
}

# provide LIST: installs what is missing of one of the lists above, or names it.
provide() {
    local needed=() wanted=()
    "$1"
    if [ $((${#needed[@]} + ${#wanted[@]})) -gt 0 ] && has apt-get >/dev/null; then
        install_missing
        hash -r
        needed=() wanted=()
        "$1"
    fi
    [ ${#wanted[@]} = 0 ] || say "going on without these, so parts are skipped: ${wanted[*]}"
    [ ${#needed[@]} -gt 0 ] || return 0
    if has apt-get >/dev/null; then
        say "packages are missing. As root, run: apt-get update && apt-get install ${needed[*]}"
    else
        say "install what Debian calls: ${needed[*]}"
    fi
    return 1
}
