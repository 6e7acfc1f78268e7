#!/bin/sh
# The module has every routine of the headers, with the same arguments in the same order.
# usage: prototypes_test.sh MODULE_SOURCE INCLUDE_FOLDER HEADER HEADER
set -eu
others=$2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A line of "dgemm transa transb ..." for each routine.
from_header() {
  cc -E -P -I"$others" "$1" | tr -d '\n' | tr ';' '\n' | grep -E '\b[sdczi]\w+_\(' | grep -v 'sub_(' |
    sed -E 's/^.*\b(\w+)_\(/\1,/; s/,[^,]*\b(\w+)/ \1/g; s/\)//'
}
from_module() {
  sed -E ':join; /&$/ { N; s/&\n *//; b join }' "$1" | awk -F'[ (),:]+' '
    /(subroutine|function) [sdczi]/ {
      sub(/.*(subroutine|function) /, ""); line = ""
      for (i = 2; i < NF; i++) line = line " " $i
      print $1 line
    }'
}

{ from_header "$3" && echo && from_header "$4"; } | grep . | sort >"$scratch/header"
from_module "$1" | sort | diff - "$scratch/header"
[ "$(wc -l <"$scratch/header")" -gt 150 ]
