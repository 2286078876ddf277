#!/usr/bin/env bash
# The Linux archive, unpacked far from the source, does its main job and opens its window.
set -euo pipefail

work=$(mktemp -d)
trap 'jobs -pr | xargs -r kill; wait; rm -rf "$work"' EXIT
fail() { echo "archive: $*" >&2; exit 1; }

archive=$(packaging/linux.sh)
cp packaging/try.sh "$work"
cd "$work"
tar --extract --file "$archive" --strip-components 1
desktop-file-validate share/applications/lookonce.desktop
for work_name in "the Inter font" "the Lucide icons" tiny-skia; do
    grep -q "^For .*$work_name" share/doc/lookonce/licences/crates-and-fonts.txt || fail "no licence for $work_name"
done
others=$(readelf --dynamic bin/lookonce | grep NEEDED | grep -Ev '\[(libc|libm|libgcc_s|ld-linux[^.]*)\.so' || true)
[ -z "$others" ] || fail "it needs more than the C library to start: $others"

bare=(env --ignore-environment "HOME=$work" PATH=/usr/bin:/bin "DISPLAY=$DISPLAY")
"${bare[@]}" ./try.sh strace --follow-forks --seccomp-bpf --trace=%file --output="$work/opened" --output-append-mode \
    "$work/bin/lookonce"
! grep -F "$OLDPWD/" opened || fail "it looks for files in the source folder"
"${bare[@]}" bin/lookonce &
timeout 60 xdotool search --sync --onlyvisible --name lookonce >/dev/null || fail "no window opens"
echo "archive: $(du --human-readable "$archive" | cut -f1), and it works on its own"
