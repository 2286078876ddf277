#!/usr/bin/env bash
# The real window: a box drawn a second before `kill -9` is there after reopening, in each main format.
set -euo pipefail

work=$(mktemp -d)
app=
trap '[ -z "$app" ] || kill -9 "$app"; rm -rf "$work"' EXIT
export HOME=$work/home XDG_CONFIG_HOME=$work/home/config XDG_CACHE_HOME=$work/home/cache
mkdir -p "$XDG_CACHE_HOME"

fail() { echo "window: $*" >&2; exit 1; }
boxes() { "$LOOKONCE" check "$1" --json | python -c 'import json, sys; print(json.load(sys.stdin)["boxes"])'; }

open_window() {
    "$LOOKONCE" "$1" &
    app=$!
    window=$(timeout 60 xdotool search --sync --onlyvisible --name "^$(basename "$1") " | head -1)
    xdotool windowmove "$window" 0 0 windowsize "$window" 1280 720 windowfocus --sync "$window"
    sleep 2
}

crash_after_a_second() {
    sleep 1
    kill -9 "$app"
    wait "$app" 2>/dev/null || true
    app=
}

"$LOOKONCE" sample --out "$work/coco" --images 3 >/dev/null
for format in voc yolo labelme; do
    "$LOOKONCE" convert "$work/coco" --to $format --out "$work/$format" >/dev/null 2>&1
done

for format in coco voc yolo labelme; do
    before=$(boxes "$work/$format")
    open_window "$work/$format"
    xdotool mousemove 500 200 mousedown 1 mousemove 540 230 mouseup 1
    crash_after_a_second
    [ "$(boxes "$work/$format")" -eq $((before + 1)) ] || fail "$format: the box was lost"

    # The reopened window has the box if a click there selects it, and Delete then removes it.
    open_window "$work/$format"
    xdotool mousemove 520 215 click 1 key Delete
    crash_after_a_second
    [ "$(boxes "$work/$format")" -eq "$before" ] || fail "$format: the reopened window did not have the box"
done

message=$(env -u DISPLAY -u WAYLAND_DISPLAY "$LOOKONCE" 2>&1) && fail "no display, and yet no error"
[[ $message == *"no display"* ]] || fail "unclear message without a display: $message"
echo "window: a box survives kill -9 in COCO, VOC, YOLO and LabelMe"
