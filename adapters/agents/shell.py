"""Running a check in bash, so that it fails when any of its lines does, or any part of a pipe.

`set -e -o pipefail` is not enough. It lets a line such as `a && b` or `! a` fail unnoticed, and it fails a command
whose reader, such as `grep -q` or `head`, has merely seen enough.
"""

import subprocess
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from gsd_journal.adapters.agents import processes
from gsd_journal.adapters.agents.processes import ProcessResult

CANNOT_RUN = (126, 127)
"""The exit codes for a command that is not found, or may not be run."""

_STRICTLY = r"""
exec 2>&1
set -o errexit -o errtrace -o pipefail

# Where these read a pipe, they read on, so that the command before them can end and be judged.
# Only one that prints 16 MiB more is cut off.
gsd_read_on() { [[ ! -p /dev/stdin ]] || command head -c 16777216 > /dev/null; }
head() {
    command head "$@" || return
    local lines_only='^(-n? ?[0-9]+)?$'
    [[ ! $* =~ $lines_only ]] || gsd_read_on
}
gsd_grep() {
    command "$@" || return
    shift
    local option word patterns=1 OPTIND=1 OPTARG
    while getopts :e:f:m:A:B:C:-:rR option; do
        case $option$OPTARG in [ef]* | -regexp* | -file=*) patterns=0 ;; [rR] | -recursive) return 0 ;; esac
    done
    shift $((OPTIND - 1 + patterns)) || return 0
    for word; do [[ $word == -* ]] || return 0; done
    gsd_read_on
}
grep() { gsd_grep grep "$@"; }
egrep() { gsd_grep egrep "$@"; }
fgrep() { gsd_grep fgrep "$@"; }

# These two are given a status, and then those of the last pipe's parts. 141 is that of a command that was cut off.
gsd_failed() {
    local IFS=' ' cut_off='^141 (0 |141 )+0$'
    if [[ $- != *e* && ! $gsd_excused ]]; then
        return 0 # as inside $(...), or after set +e
    elif [[ $* =~ $cut_off ]]; then
        gsd_excused=141
        set +e
    else
        gsd_fail "$@"
    fi
}
gsd_ended() {
    local IFS=' ' inverted='^0 .*[1-9].* 0$'
    gsd_status=$1
    if [[ $gsd_excused ]]; then
        set -e
        (($1 != 141)) || { gsd_status=0; return 0; }
    fi
    [[ $- == *e* ]] || return 0
    (($1 == 0)) || gsd_fail "$@"
    [[ ! $* =~ $inverted ]] || gsd_fail 1 "${@:2}" # with ! or if, a part that failed has turned the answer round
}
gsd_fail() {
    local status=$1
    shift
    ((${#gsd_lines[@]} == 1)) || printf 'This line failed: %s' "$gsd_command" >&2
    (($# < 2)) || echo "The parts of the pipe exited with: $*" >&2
    exit "$status"
}
gsd_return() { return "$1"; }
trap 'gsd_failed $? "${PIPESTATUS[@]}"' ERR

gsd_lines=() gsd_command= gsd_status=0 gsd_excused=
while IFS= read -r gsd_line; do gsd_lines+=("$gsd_line"); done <<< "$1"
set --
for gsd_line in "${gsd_lines[@]}"; do
    gsd_command+=$gsd_line$'\n'
    if (eval "gsd_is_whole() { :"$'\n'"$gsd_command}") 2> /dev/null; then
        eval 'gsd_return $gsd_status'$'\n'"$gsd_command"'gsd_ended $? "${PIPESTATUS[@]}"'
        gsd_command= gsd_excused=
    fi
done
eval "$gsd_command"
exit "$gsd_status"
"""


def run_check(
    command: str,
    folder: Path,
    *,
    timeout: float,
    environment: Mapping[str, str],
    locks: Sequence[int] = (),
    stop: Callable[[], bool] = lambda: False,
) -> ProcessResult:
    """All that it prints is in `stdout`, in the order in which it was written."""
    bash = ["bash", "-c", _STRICTLY, "check", command.replace("\r\n", "\n")]
    return processes.run(bash, folder, timeout=timeout, environment=environment, locks=locks, stop=stop)


def syntax_error(command: str, folder: Path) -> str:
    """What bash says of a check that it cannot read, if it is one. Nothing of it is run, so no process is left."""
    bash = ["bash", "-O", "extglob", "-n", "-c", command.replace("\r\n", "\n"), "check"]
    try:
        parsed = subprocess.run(bash, cwd=folder, input="", capture_output=True, errors="replace", timeout=60)
    except ValueError as error:  # such as a NUL
        return str(error)
    except (OSError, subprocess.TimeoutExpired):  # running it will say what is wrong
        return ""
    return parsed.stderr if parsed.returncode else ""
