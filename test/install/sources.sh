#!/bin/sh
# Builds the last commit in the three ways that the installation page gives, and runs a program on each.
# usage: sources.sh CHECKOUT
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
checkout=$1
export HOME="$root" URL="file://$checkout" GPUBLAS_LOG=calls
cd "$root"
cp "$checkout/test/demo/demo.c" program.c
commands() { for heading; do commands_under "$heading" "$checkout/docs/installation.md"; done | grep -v '^sudo'; }
follow() {
  echo "$1"
  { commands "$@" | sh -e 2>&1 && echo finished; } | expect '^gpublas: dgemm ' ', right, ' '^finished$'
}

commands 'From a git URL' | sh -e >log 2>&1 || { cat log && exit 1; }
meson install -C gpublas/build --quiet --destdir "$root/system"
"$root/system/usr/local/bin/gpublas" run -- cat /proc/self/maps | expect "$root/system/usr/local/.*/libgpublas"
follow 'From an archive, to any prefix' pkg-config
"$root/opt/gpublas/bin/gpublas" run -- cat /proc/self/maps | expect "$root/opt/gpublas/lib/libgpublas"

mkdir project
cp program.c project
cd project
follow 'A Meson subproject' Meson
ldd build/program | expect 'project/build/subprojects/gpublas/.*libgpublas'
echo 'All three work.'
