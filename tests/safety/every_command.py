"""Runs every command in one process, and reports which exit code each gave and which files the process touched.

usage: every_command.py REPORT OUTSIDE [first]

`OUTSIDE` is a folder that must never be reached. With `first`, it gives up unless the first write is recorded.
"""

import json
import os
import shlex
import signal
import sys
from contextlib import suppress
from threading import Thread
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from gsd_journal.adapters.disk import watcher
from gsd_journal.entrypoints.cli.root import run as gsd
from gsd_journal.entrypoints.web.server import Server

COMMANDS = """
decision add First
status
init
doctor
plan plan.yaml
milestone edit M001 --vision Paid
milestone list
milestone start M001
slice add M001 Spare
slice edit M001/S02 --goal Later
slice list
task add M001/S02 Spare
task edit M001/S02/T03 --title Later
task list
task claim M001/S01/T01
task release M001/S01/T01
task block M001/S01/T02
task unblock M001/S01/T02
task skip M001/S02/T03
task reopen M001/S02/T03
move M001/S01/T02 --before T01
quick Typo
capture Later
inbox
note Q001 Soon
doc save context Q001 --file notes.md
move Q001 --to M001/S02
task split Q001 One Two
task remove Q001
task unpark Q002
task park Q002
task show Q002
slice add M001 Unwanted
slice show M001/S03
slice remove M001/S03
milestone add Unwanted --id M000
milestone show M000
milestone remove M000
slice skip M001/S02
slice reopen M001/S02
slice skip M001/S02
undo
undo --commit HEAD --dry-run
undo --actor tester --since 0 --dry-run
slice skip M001/S02
decision list
requirement add Fast
requirement update R001 --title Faster
requirement list
requirement show R001
decision show D001
knowledge add rule Cents
knowledge forget K001
knowledge list
doc save context M001 --file notes.md
doc show context M001
watch
next
show M001
export
context M001/S01/T01
log
diff HEAD
diff HEAD...HEAD
adopt HEAD
trunk main
why README.md
search Billing
digest
report
codebase update --agent
EDIT .gsd/DECISIONS.md
decision add Second
import .gsd/DECISIONS.md --yes
commit
audit --base HEAD
discuss
check M001/S01/T01
run M001/S01/T01
output M001/S01/T01
ask M001/S01/T02 Which
answer M001/S01/T02 This
check M001/S01/T02
task complete M001/S01/T02 --commit --check
decision add Third --supersedes D002
impact
impact D002 --looked-at all
slice complete M001/S01
slice uat M001/S01 --verdict pass
slice reassess M001/S01
milestone validate M001 --verdict pass
milestone complete M001
worktree list
worktree push M001
worktree merge M001
sync
milestone reopen M001
milestone park M001
milestone unpark M001
milestone discard M001
worktree add spike
worktree path spike
EDIT .gsd-worktrees/spike/.gsd/KNOWLEDGE.md
EDIT .gsd-worktrees/spike/.gsd/CODEBASE.md
-C .gsd-worktrees/spike knowledge add lesson Inside
worktree open spike -- true
worktree add spike
EDIT .gsd-worktrees/spike/README.md
worktree remove spike --force
worktree add other
worktree rm other
worktree clean
milestone add Reports
slice add M002 Totals
task add M002/S01 Sums
auto M002
milestone add Search
slice add M003 Index
task add M003/S01 Words
parallel start -y --wait
parallel status
parallel pause
parallel resume
parallel stop
parallel merge
manager
web
mcp install claude
mcp install gemini
mcp install codex
mcp install cursor
mcp install opencode
setup claude
setup gemini
setup codex
setup opencode
setup cursor
prime
setup claude --remove
setup gemini --remove
setup codex --remove
setup opencode --remove
setup cursor --remove
migrate --from planning --yes
migrate --from beads --yes
migrate --from backlog --yes
migrate --from taskmaster --yes
migrate --from speckit --yes
journal connect
journal move local
redact Billing --yes
redact Billing --purge-rules
replay --at 3 --into past
replay
recover
completion bash
doctor
""".strip().split("\n")
_ENTERING = {"open", "os.listdir", "os.scandir", "os.chmod", "os.utime", "os.truncate", "sqlite3.connect"}
_ON_THE_ENTRY = {"os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.link"}


def reachable(path):
    """A person who goes through a link, to edit or to stand there, has followed it themselves."""
    return os.path.exists(path) and os.path.realpath(path) == os.path.abspath(path)


def edit(path):
    with open(path, "a") as file:
        file.write("\nTyped by hand\n")


def run(report, outside, cautious):
    root, touched, escaped, codes = os.getcwd(), set(), set(), {}

    def watch(event, arguments):
        if event == "open" and arguments[2] & os.O_NOFOLLOW and "/" not in str(arguments[0]):
            return  # it is no link, and the opening of its folder was watched
        # rmtree names what it deletes relative to a descriptor, and enters no link.
        if event in _ENTERING | _ON_THE_ENTRY and "rmtree" not in sys._getframe(1).f_code.co_name:
            for path in arguments[: 2 if event in ("os.rename", "os.link") else 1]:
                if isinstance(path, str | os.PathLike):
                    path = os.path.abspath(os.fspath(path).removeprefix("file://").partition("?")[0])
                    touched.add(path)
                    if os.path.realpath(path if event in _ENTERING else os.path.dirname(path)).startswith(outside):
                        escaped.add(f"{event} {path}")

    def once(folder, stop):
        yield
        signal.raise_signal(signal.SIGINT)

    def look_once(server):
        """Through the server's own code, which then stops."""

        def browse():
            try:
                for page in ("", "time", "needs", "records", "show/M001/S01/T01"):
                    with suppress(HTTPError):
                        build_opener(ProxyHandler({})).open(server.address.replace("/?", f"/{page}?")).close()
            finally:
                os.kill(os.getpid(), signal.SIGINT)

        Thread(target=browse).start()
        serve(server)

    watcher.saves, serve, Server.serve = once, Server.serve, look_once
    sys.addaudithook(watch)
    for command in COMMANDS:
        os.chdir(root)
        sys.argv = ["gsd", *shlex.split(command)]
        if sys.argv[1] in ("EDIT", "-C") and not reachable(sys.argv[2]):
            continue
        try:
            codes[command] = edit(sys.argv[2]) if sys.argv[1] == "EDIT" else gsd()
        except SystemExit as ended:
            codes[command] = ended.code
        if cautious and codes[COMMANDS[0]]:
            break
    inside = [os.path.relpath(path, root) for path in touched if path.startswith(f"{root}/")]
    with open(report, "w") as file:
        json.dump({"codes": codes, "touched": inside, "escaped": sorted(escaped)}, file)


if __name__ == "__main__":
    run(sys.argv[1], sys.argv[2], sys.argv[3:] == ["first"])
