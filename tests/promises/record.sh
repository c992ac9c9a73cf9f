#!/usr/bin/env bash
# Has a release record itself into tests/fixtures/release-VERSION, which is never written again.
# Usage: tests/promises/record.sh GSD VERSION, where GSD is that release's command in a virtual environment.
# Until that release is out, delete its folder to record it again.
set -euo pipefail
bin=$(cd "$(dirname "$1")" && pwd)
cd "$(dirname "$0")/.."
release=fixtures/release-$2
[ ! -e "$release" ] || { echo "tests/$release is recorded already." >&2; exit 1; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
printf '[user]\nname = tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n' > "$work/.gitconfig"
env -i HOME="$work" PATH="$bin:$PATH" LC_ALL=C.UTF-8 GIT_CONFIG_NOSYSTEM=1 GSD_DEBUG=1 \
    "$bin/python" -m promises.record "$work/release" "$work"
mv "$work/release" "$release"
