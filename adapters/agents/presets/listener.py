"""Reading an agent's output as it comes, in bounded memory. The clients' events differ, so each is read by all."""

import re

from gsd_journal.adapters.agents.presets import claude, codex, events, gemini, opencode, trouble
from gsd_journal.adapters.agents.presets.answer import AgentAnswer, Trouble
from gsd_journal.adapters.agents.presets.report import Report
from gsd_journal.adapters.agents.processes import KEPT, OutputStream
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.text import storable
from gsd_journal.domain.runs.attempts import MOST_COST

_LAST_LINES = 5
_ERROR = re.compile(r"(?:API )?Error\b", re.IGNORECASE)


class Listener:
    def __init__(self, patience: int | None = None) -> None:
        """`patience` is how many requests in a row may fail, for a client that would go on trying for minutes."""
        self._patience, self._report = patience, Report()
        self._given_up_on: Trouble | None = None
        self._lines = {"stdout": events.Lines(), "stderr": events.Lines()}
        self._tails = {"stdout": bytearray(), "stderr": bytearray()}

    def hear(self, stream: OutputStream, data: bytes) -> None:
        self._tails[stream] += data
        del self._tails[stream][:-KEPT]
        lines = self._lines[stream].completed_by(data)
        if stream == "stderr":
            gemini.read_stderr(lines, self._report)
            opencode.read_stderr(lines, self._report)
            return
        for event in events.on_lines(lines):
            for read in (claude.read, gemini.read, codex.read, opencode.read):
                read(event, self._report)

    @property
    def hopeless(self) -> bool:
        """Whether there is no point in waiting for its retries. That holds, whatever it prints while it is stopped."""
        report = self._report
        if report.trouble and not report.failed:
            # One refusal may be a token to renew. And once the model has replied, the client has a cost to tell.
            refused = report.trouble.kind == "login" and report.reply is None
            patience = 1 if refused else self._patience
            if patience is not None and report.setbacks > patience:
                self._given_up_on = report.trouble
        return self._given_up_on is not None

    def answer(self, succeeded: bool) -> AgentAnswer:
        """`succeeded` says that it exited by itself, with 0."""
        self.hear("stdout", b"\n")
        self.hear("stderr", b"\n")
        report = self._report
        printed, complained = (tail.decode(errors="replace").strip() for tail in self._tails.values())
        result = events.closing(printed)
        claude.read_result(result, report)
        gemini.read_result(result, report)
        summary = storable(report.summary.strip())[: limits.TEXT // 4]
        cost = report.cost and min(report.cost, MOST_COST)
        found = None if succeeded and not report.failed else self._given_up_on or report.trouble
        if not (succeeded or found or report.explained or report.setbacks) and report.reply is None:
            found = _in_plain_output(result, "" if summary else printed, complained)
        return AgentAnswer(summary, cost, report.tokens, report.failed, found)


def _in_plain_output(result: events.Event, printed: str, complained: str) -> Trouble | None:
    """For an agent that has no stream, or that failed before it began. Most of stdout is what its tools printed."""
    if error := result["error"] or events.closing(complained)["error"]:
        words, status = error.text or error["message"].text, error["code"].amount
        if found := trouble.in_report(words, status) if status else trouble.in_last_words(words):
            return found
    earlier, _, last = printed.rpartition("\n")
    its_own = _ERROR.match(last) or not (earlier or last.startswith(("{", "[")))
    last_lines = complained.rsplit("\n", _LAST_LINES)[-_LAST_LINES:]
    return trouble.in_last_words(*last_lines, last if its_own else "")
