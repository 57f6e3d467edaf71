# shellcheck shell=bash
# How ./run builds $checkout and tests a build.

# The distribution's Python is the one that sees the distribution's modules.
python=/usr/bin/python3
[ -x "$python" ] || python=python3

# compile DIR [MESON_OPTION...]: configures afresh, to notice newly installed packages.
compile() {
    local dir=$1 again=()
    shift
    [ ! -f "$dir/build.ninja" ] || again=(--reconfigure)
    say "building in $dir"
    quietly meson setup "${again[@]}" --libdir=lib "$@" "$dir" "${checkout:?}"
    quietly ninja -C "$dir" -k 0
}

# The unit tests to run; all if it is empty.
unit_tests=()

# A command to run beside the tests that share the CPUs; none if it is empty.
beside=()

# run_pytest DIR PART [PYTEST_ARG...]: PART is shared, alone, or empty for both.
run_pytest() {
    (cd "$checkout" && TALP_BUILD_DIR=$1 TALP_TEST_PART=$2 \
        "$python" -m pytest --junitxml="$1/meson-logs/e2e${2:+-$2}.junit.xml" "${@:3}")
}

# Many of these tests mostly sleep, so there are more workers than CPUs.
run_shared_part() {
    local cpus other status=0 log=$1/meson-logs/beside.log
    cpus=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)
    # The shell would have it ignore Ctrl-C.
    (trap - INT && exec nice -n 19 "${beside[@]:-true}") >"$log" 2>&1 &
    other=$!
    run_pytest "$1" shared -n $((cpus < 6 ? cpus + 2 : 8)) --dist loadfile || status=1
    wait "$other" || status=1
    cat "$log"
    return "$status"
}

# test_build DIR [PYTEST_ARG...]: runs the unit tests and pytest, and counts the results.
test_build() {
    local logs=$1/meson-logs status=0 results
    rm -f "$logs"/{testlog,e2e*}.junit.xml
    meson test -C "$1" --no-rebuild --print-errorlogs "${unit_tests[@]}" || status=1
    if [ $# -gt 1 ]; then
        results=("$logs"/{testlog,e2e}.junit.xml)
        run_pytest "$1" "" "${@:2}" || status=1
    else
        results=("$logs"/{testlog,e2e-shared,e2e-alone}.junit.xml)
        run_shared_part "$1" || status=1
        run_pytest "$1" alone || status=1
    fi
    "$python" "$checkout/tools/tally.py" "${results[@]}" || status=1
    return "$status"
}
