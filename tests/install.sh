#!/usr/bin/env bash
# Installs gsd-journal from a git URL with the newest dependencies, and from a built wheel with the oldest that it
# allows, and uses each outside the checkout.
set -euo pipefail
source=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

install_and_use() {
    local python=$1 origin=$2
    shift 2
    rm -rf venv project
    "$python" -m venv venv
    venv/bin/pip install --quiet --disable-pip-version-check "$origin" "$@"
    mkdir project
    for command in --help init "milestone add Billing" "milestone complete M001" report doctor; do
        # shellcheck disable=SC2086
        venv/bin/gsd -C project $command > /dev/null
    done
    grep -q Billing project/.gsd/reports/M001-report.html
    echo "$(venv/bin/gsdj --version) works when installed from $origin"
}

install_and_use python "git+$(python -c 'import pathlib, sys; print(pathlib.Path(sys.argv[1]).as_uri())' "$source")"

git clone -q "$source" clone
python -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir wheels ./clone
wheel=$(echo wheels/*.whl)

# The oldest releases have no wheels for later Pythons.
if ! python3.11 -c '' 2> /dev/null; then
    install_and_use python "$wheel"
    echo "The dependencies' floors were not checked: that needs python3.11 on the PATH."
    exit
fi
python clone/tests/floors.py > floors.txt
install_and_use python3.11 "${wheel}[postgres]" --constraint floors.txt hypothesis pytest pytest-xdist
export PATH=$work/venv/bin:$PATH
TMPDIR=$work bash clone/examples/tour.sh > tour.log 2>&1 || { cat tour.log; exit 1; }
cd clone
# Between them, these use every dependency.
pytest -q -n auto --dist worksteal tests/projections/markdown/test_markdown.py tests/engine/core/test_knowledge_sync.py \
    tests/entrypoints/dashboard/test_dashboard.py tests/entrypoints/mcp/test_server.py tests/entrypoints/web/test_server.py
pytest -q -m postgres tests/journal/postgres/test_server.py -k 'pooled or restored or silent'
echo "It works with the oldest dependencies that it allows: $(paste -sd ' ' ../floors.txt)"
