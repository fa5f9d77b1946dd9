#!/bin/sh
# Usage: tests/install.sh [here|tarball|clone]...
# Installs from each into a scratch folder, and there solves an example and links a C program, shared and static.
set -eu

root=$(pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

install_from() {
    case $1 in
    here)
        make -s install PREFIX=/opt/nadir DESTDIR="$2"
        return
        ;;
    tarball)
        make -s dist
        mkdir "$scratch/$1"
        tar -xf build/nadir-*.tar.gz -C "$scratch/$1" --strip-components 1
        ;;
    clone) git clone -q "file://$root" "$scratch/$1" ;;
    esac
    make -s -C "$scratch/$1" install PREFIX=/opt/nadir DESTDIR="$2" CFLAGS=-O0
    rm -rf "${scratch:?}/$1"
}

# The block of that language in the library's manual.
fenced() {
    awk -v opening="\`\`\`$1" '/^```/ { inside = $0 == opening; next } inside' "$root/docs/library.md"
}

use() (
    prefix=$1/opt/nadir
    cd "$1"
    cp "$root/examples/rosenbrock.json" "$root/examples/minimize.c" .
    "$prefix/bin/nadir" solve rosenbrock.json | grep -q '"status": *"optimal"'
    test -s "$prefix/share/man/man1/nadir.1"

    export PKG_CONFIG_PATH="$prefix/lib/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$1"
    "$prefix/bin/nadir" --version | grep -qF "$(pkg-config --modversion nadir)"
    pkg-config --cflags --libs nadir | xargs cc minimize.c -o shared
    test "$(LD_LIBRARY_PATH="$prefix/lib" ./shared)" = "optimal: x = 1, y = 1"
    fenced c >manual.c
    pkg-config --cflags --libs nadir | xargs cc -Wall -Werror manual.c -o manual
    test "$(LD_LIBRARY_PATH="$prefix/lib" ./manual 2>/dev/null)" = "$(fenced text)"
    rm "$prefix"/lib/libnadir.so*
    pkg-config --cflags --libs --static nadir | xargs cc minimize.c -o static
    test "$(./static)" = "optimal: x = 1, y = 1"
)

for source in "${@:-here}"; do
    install_from "$source" "$scratch/installed-$source"
    use "$scratch/installed-$source"
    echo "Installed from $source: the command line and both libraries work."
done
