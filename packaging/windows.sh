#!/usr/bin/env bash
# Builds the zip for Windows, on Debian or Ubuntu, and prints its path.
# Needs `rustup target add x86_64-pc-windows-gnu` and the packages gcc-mingw-w64-x86-64-win32 and zip.
set -euo pipefail
source "$(dirname "$0")/common.sh"

target=x86_64-pc-windows-gnu
begin windows-x86_64
numbers=${version%%[-+]*}
sed "s/@VERSION@/$version/; s/@NUMBERS@/${numbers//./,}/" packaging/windows/lookonce.rc |
    x86_64-w64-mingw32-windres --include-dir packaging/windows --output-format coff --output "$scratch/resources.o"
cargo rustc --locked --release --target $target --bin lookonce "$@" -- -C "link-arg=$scratch/resources.o"

# A program's header says whether it has a console. With one, Explorer shows it behind the window; without, a shell
# neither waits nor shows output. So there is a copy of each kind, and shells take the .com for `lookonce`.
x86_64-w64-mingw32-objcopy --strip-all --subsystem windows "$built/$target/release/lookonce.exe" "$stage/lookonce.exe"
x86_64-w64-mingw32-objcopy --strip-all --subsystem console "$built/$target/release/lookonce.exe" "$stage/lookonce.com"
add_documents "$stage" $target
cp /usr/share/doc/mingw-w64-common/copyright "$stage/licences/mingw-w64.txt"

(cd "$scratch" && zip --quiet --recurse-paths -9 -X "$packages/$name.zip" "$name")
echo "$packages/$name.zip"
