# shellcheck shell=sh
# For the tests that are shell scripts. It makes the scratch folder $root.
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

skip() {
  echo "skipped: $1"
  exit 77
}
needs() { "$@" >/dev/null 2>&1 || skip "'$*' failed; ./dev programs installs what it needs"; }

# usage: commands_under HEADING PAGE
commands_under() {
  awk -v heading="$1" '!code && sub(/^#+ /, "") { ours = $0 == heading } /^```$/ { code = 0 }
    ours && code { found = 1; print } /^```sh$/ { code = 1 } END { exit !found }' "$2"
}

# usage: expect PATTERN... <OUTPUT
expect() {
  tr -d '\r' >"$root/seen"
  for pattern; do grep -qE "$pattern" "$root/seen" || { cat "$root/seen" && echo "lacks: $pattern" && exit 1; }; done
}
