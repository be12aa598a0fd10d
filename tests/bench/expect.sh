# TAP for tests of programs. `run` a command, then `expect` things of it, and end with `finish`.

tests=0 failures=0

run() {
    output=$("$@" 2>&1)
    status=$?
}

# expect NAME STATUS PATTERN...: the output has a line for each extended regular expression.
expect() {
    name=$1 verdict=ok
    [ "$status" = "$2" ] || verdict="not ok"
    shift 2
    for pattern; do
        printf '%s\n' "$output" | grep -Eq -e "$pattern" || verdict="not ok"
    done
    echo "$verdict $((tests += 1)) - $name"
    if [ "$verdict" != ok ]; then
        failures=1
        printf 'exit status %s\n%s\n' "$status" "$output" | sed 's/^/# /' >&2
    fi
}

finish() {
    echo "1..$tests"
    exit $failures
}
