# shellcheck shell=bash
# How ./run talks.

say() {
    printf 'run: %s\n' "$*" >&2
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}
