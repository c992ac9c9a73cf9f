"""Everything at once in one repository: MCP, the board, the watcher, a run, switches of branch, and a person typing."""

import os
import re
import signal
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count, takewhile
from random import Random
from threading import Barrier, Event, Lock

import anyio
from mcp import Client, StdioServerParameters

from agent_scripts import WRITE, Agent, eventually, milestones
from boards import Served
from gsd_journal.engine import Project
from soak.checks import require_restorable, require_sound
from support import Repo
from team import Team

KNOWLEDGE = ".gsd/KNOWLEDGE.md"
LEARNING = f'{WRITE}; gsd knowledge add pattern "Learnt in $GSD_UNIT" 2>>"$NOTES/../agent.log"'
BRANCHES = ("main", "code", "plans")


def in_place(path, data, pause):
    with open(path, "wb", buffering=0) as file:
        pause()
        file.write(data)


def by_rename(path, data, pause):
    in_place(draft := path.with_name(".KNOWLEDGE.md.swp"), data, pause)
    draft.replace(path)


def by_backup(path, data, pause):
    path.rename(backup := path.with_name("KNOWLEDGE.md~"))
    pause()
    in_place(path, data, pause)
    backup.unlink()


class Crowd:
    """Each member is a method with a thread. All start together, and go on until the person has typed every Rule."""

    MEMBERS = ("person", "git", "mcp", "board", "watcher", "run")

    def __init__(self, repo, rules):
        self.repo, self.logs, self.rules = repo, repo.path.parent, [f"Typed {n:04}" for n in range(rules)]
        self.over, self._back_on_main, self.switches = Event(), Event(), Counter()
        self.typed, self.acknowledged = [], []
        self._start = Barrier(len(self.MEMBERS))
        self._hands = Lock()
        """Git itself overwrites a save that lands in its checkout, and one person does not do both at once."""

    def person(self, random):
        path = self.repo.path / KNOWLEDGE
        self._start.wait()
        for rule in takewhile(lambda _: not self.over.is_set(), self.rules):
            with self._hands:
                buffer = path.read_bytes()
            time.sleep(random.uniform(0, 0.4))  # in which the buffer may go stale
            save = random.choice([in_place, by_rename, by_backup])
            edited = buffer.replace(b"## Rules\n\n", f"## Rules\n\n- {rule}\n".encode(), 1)
            assert edited != buffer, f"the file was opened as {buffer}"
            with self._hands:
                save(path, edited, lambda: time.sleep(random.uniform(0, 0.02)))
                self.typed.append(rule)
        self.over.set()

    def git(self, random):
        try:
            self._start.wait()
            while not self.over.wait(random.uniform(0.2, 1.5)):
                self._switch(random.choice([each for each in BRANCHES if each != self._branch()]))
            eventually(lambda: self._branch() == "main" or self._switch("main"))
        finally:
            self._back_on_main.set()

    def mcp(self, random):
        async def write():
            command = ["-c", 'exec gsd mcp 2>>"$0"', str(self.logs / "mcp.log")]
            server = StdioServerParameters(command="sh", args=command, cwd=self.repo.path, env=dict(os.environ))
            async with Client(server, read_timeout_seconds=120) as client:
                for text in self._texts("MCP", random):
                    tool, field = random.choice([("gsd_decision_save", "decision"), ("gsd_capture_thought", "content")])
                    answer = await client.call_tool(tool, {field: text})
                    assert not answer.is_error, answer.content
                    self.acknowledged.append(text)

        anyio.run(write)

    def board(self, random):
        with self._serving("web") as process:
            board = Served(process)
            for text in self._texts("Board", random):
                action, values = random.choice([("capture", {}), ("note", {"id": "M002/S01/T01"})])
                assert (answer := board.do(action, text=text, **values))["status"] == 200, answer
                self.acknowledged.append(text)
                assert (page := board.get()).status == 200, page.text

    def watcher(self, random):
        with self._serving("watch"):
            eventually(lambda: "Watching" in (self.logs / "watch.log").read_text())
            self._start.wait()
            self.over.wait()

    def run(self, random):
        """A run ends while the root holds a teammate's commands, and is then started again."""
        self._start.wait()
        with open(self.logs / "auto.log", "w") as log:
            last = False
            while not last:
                last = self._back_on_main.is_set()
                done = self.repo.gsd("auto", "M001", code=0 if last else None)
                print(done.stdout, done.stderr, sep="", end="", file=log, flush=True)
                self._back_on_main.wait(1)

    def _branch(self):
        return self.repo.git("branch", "--show-current")

    def _switch(self, branch):
        """Git refuses while another git is at work, and the next try comes soon."""
        with self._hands:
            if self.repo.tries("switch", "-q", branch):
                self.switches["plain"] += 1
            elif self._force(branch):
                self.switches["forced"] += 1

    def _force(self, branch):
        """Changed documents are in git's way. They can go, once gsd has taken in the last Rule."""
        eventually(lambda: all(rule in self.repo.gsd("knowledge", "list").stdout for rule in self.typed[-1:]), 20)
        return self.repo.tries("switch", "-q", "--force", branch)

    def _texts(self, name, random):
        self._start.wait()
        for number in count():
            if self.over.wait(random.uniform(0, 0.2)):
                return
            yield f"{name} {number:04}"

    @contextmanager
    def _serving(self, command):
        with (
            open(self.logs / f"{command}.log", "w") as log,
            subprocess.Popen(
                ["gsd", command], cwd=self.repo.path, stdout=subprocess.PIPE, stderr=log, text=True
            ) as gsd,
        ):
            try:
                yield gsd
                gsd.send_signal(signal.SIGINT)
                gsd.communicate(timeout=60)
                assert gsd.returncode == 0, f"gsd {command} ended with {gsd.returncode}"
            finally:
                gsd.kill()

    def gather(self, random):
        def act(member, random):
            try:
                member(random)
            except BaseException:
                self.over.set()
                self._start.abort()
                raise

        members = [getattr(self, name) for name in self.MEMBERS]
        with ThreadPoolExecutor(len(members)) as pool:
            acting = [pool.submit(act, member, Random(random.random())) for member in members]
        if failures := [error for each in acting if (error := each.exception())]:
            raise ExceptionGroup("some of the crowd failed", failures)


def _their_plans(ben):
    ben.project.requirements.add("Theirs")
    ben.project.knowledge.add("rule", "Theirs")
    ben.project.knowledge.add("pattern", "Theirs")


def _written(state):
    """The text of each write, from where its kind belongs. The teammate's must not be among them."""
    return [
        *(each["text"] for each in state["patterns"]),
        *(each["decision"] for each in state["decisions"]),
        *(each["title"] for each in state["quick"]),
        *(each["text"] for each in state["milestones"][1]["slices"][0]["tasks"][0]["comments"]),
        *(each["description"] for each in state["requirements"]),
    ]


def _require_once(what, found, wanted):
    lost, extra = Counter(wanted) - Counter(found), Counter(found) - Counter(wanted)
    assert not (lost or extra), f"of {what}, {[*lost]} are lost and {[*extra]} are too many"


def everything_at_once(folder, random, sized):
    repo, tasks = Repo.create(folder / "repo"), sized(8)
    with Project.init(repo.path) as project:
        project.plan(milestones([{}] * tasks, [{}]))
    agent = Agent(repo, LEARNING, git={"isolation": "worktree"})
    with closing(Team(repo)) as team:
        team.propose(lambda ben: ben.write("theirs.py", "Theirs\n"), "code")
        team.propose(_their_plans, "plans")
        ann = team.join("ann")
        ann.project.milestones.start("M001")  # on the trunk, so that it is merged there
    crowd = Crowd(ann, sized(150))
    crowd.gather(random)

    for log in folder.glob("*.log"):
        assert "Traceback" not in log.read_text(), f"there is a traceback in {log}"
    assert not (quarantined := ann.quarantined()), f"{len(quarantined)} files are in quarantine"
    units = [f"M001/S01/T{number:02}" for number in range(1, tasks + 1)]
    _require_once("the agent's calls", agent.calls(), units)
    _require_once(
        "the merged work", [line for path in ann.path.glob("M001-*") for line in path.read_text().split()], units
    )
    state, writes = ann.json("export"), [*crowd.acknowledged, *(f"Learnt in {unit}" for unit in units)]
    _require_once("the writes", _written(state), writes)
    _require_once("the Rules", [rule["text"] for rule in state["rules"]], crowd.rules)
    ann.gsd("decision", "add", "The last")  # documents that a forced switch has put back wait for a write
    require_sound(ann)
    _require_once("the lines of KNOWLEDGE.md", re.findall(r"Typed \d+|Theirs", ann.read(KNOWLEDGE)), crowd.rules)
    require_restorable(ann)
    switches = f"{crowd.switches.total()} switches ({crowd.switches['forced']} forced)"
    return f"{len(crowd.rules)} Rules typed, {len(writes)} writes, {tasks} tasks run and merged, {switches}"
