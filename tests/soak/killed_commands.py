"""Commands that change much at once, killed at random moments, and at each step where the test suite does not."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from difflib import unified_diff

from agent_scripts import milestones
from audit_support import SECRET, leak, traces
from git_support import branches, head
from gsd_journal.domain.core.errors import NoProject
from gsd_journal.engine import Project
from killing import kills
from old_trackers import SAMPLES, bead, beads, write
from soak.checks import require_sound
from support import Repo
from team import Member, Team

KNOWLEDGE = ".gsd/KNOWLEDGE.md"
RULE = "Typed just before the kill"
TIME = re.compile(r"\d{4}-\d\d-\d\dT[\d:.]+Z")
NEXT_AIM = {"not begun": 1.15, "halfway": 1.05, "whole": 0.95, "missed": 0.85}
"""So the random kills gather where the command takes effect and just after, whatever the machine's load."""
OWN_FILES = {"README.md": "# Shop\n\nNot committed yet.\n", "drafts/idea.txt": "Not even added.\n"}


@dataclass
class Victim:
    repo: Repo
    arguments: list[str]
    call: str | None = None
    """The same command as an expression on `project`, to be killed at each of its steps."""
    traits: Callable[[Repo], object] = lambda repo: None
    """What the command changes beside the plan."""
    atomic: bool = True
    """Or else it may stop halfway, and a second run must finish it."""

    def try_out(self, random, moments, percent_of_steps=100):
        """Count how far it had come at each kill."""
        write(self.repo, OWN_FILES)
        self.has_rule = (self.repo.path / KNOWLEDGE).exists()
        if self.has_rule:
            _type(self.repo, RULE)
        self.before = self._state(self._copy())
        seconds = _at_work(finished := self._copy(), self.arguments)[1]
        self.after = self._state(finished)
        assert self.before != self.after, "the command did nothing"

        at_steps, at_random = Counter(), Counter()
        for copy in kills(self.repo, self.call, self._own_worktrees) if self.call else ():
            if random.randrange(100) < percent_of_steps:
                at_steps[self._check(copy, random)] += 1
            shutil.rmtree(copy.path)
        aim = 0.7 * seconds
        while at_random.total() < moments:
            killed = _at_work(copy := self._copy(), self.arguments, aim * random.uniform(0.7, 1.3))[0]
            outcome = self._check(copy, random) if killed else "missed"
            at_random[outcome] += killed
            aim *= NEXT_AIM[outcome]
        return at_steps, +at_random

    def _check(self, repo, random):
        """Say how far the command had come."""
        if random.random() < 0.5:  # any other command must do as well
            with repo.open() as project, suppress(NoProject):
                project.recover()
        found = self._state(repo)
        outcome = "whole" if found == self.after else "not begun" if found == self.before else "halfway"
        assert outcome != "halfway" or not self.atomic, (
            f"{repo.path} is left halfway:\n{_difference(self.after, found)}"
        )
        if outcome != "whole" or not self.atomic:
            repo.gsd(*self.arguments)
            assert not (left := _difference(self.after, self._state(repo))), (
                f"after a second run in {repo.path}:\n{left}"
            )
        assert {name: repo.read(name) for name in OWN_FILES} == OWN_FILES, f"a file in {repo.path} was changed"
        with repo.open() as project:
            rules = [rule["text"] for rule in project.knowledge.list("rule")]
        assert rules.count(RULE) == repo.read(KNOWLEDGE).count(RULE) == self.has_rule, f"{repo.path} has {rules}"
        require_sound(repo)
        return outcome

    def _state(self, repo):
        """As lines, without the times at which each run records its own events."""
        with repo.open() as project, suppress(NoProject):
            return TIME.sub("", json.dumps([project.export(), self.traits(repo)], indent=1)).splitlines()
        return []

    def _copy(self):
        shutil.rmtree(path := self.repo.path.with_name("copy"), ignore_errors=True)
        return self._own_worktrees(Repo(shutil.copytree(self.repo.path, path, symlinks=True)))

    def _own_worktrees(self, copy):
        """A repository and its worktrees name each other by their whole paths."""
        for pointer in copy.path.glob(".git/worktrees/*/gitdir"):
            pointer.write_text(dot_git := pointer.read_text().replace(str(self.repo.path), str(copy.path)))
            copy.write(dot_git.strip(), f"gitdir: {pointer.parent}\n")
        return copy


def _type(repo, rule):
    repo.write(KNOWLEDGE, repo.read(KNOWLEDGE).replace("## Rules\n", f"## Rules\n\n- {rule}\n"))


def _difference(state, other):
    return "\n".join(unified_diff(state, other, lineterm=""))


def _at_work(repo, arguments, seconds=None):
    """Run `gsd`, and kill it after so many seconds of work. Say whether it came to that, and how long it worked.

    Most of a command's time goes on imports, so its work begins with its first change in `.gsd/`.
    """

    def last_change():
        with suppress(FileNotFoundError):
            return os.stat(repo.path / ".gsd").st_mtime_ns

    untouched, null = last_change(), subprocess.DEVNULL
    with subprocess.Popen(["gsd", *arguments], cwd=repo.path, stdin=null, stdout=null, stderr=subprocess.PIPE) as gsd:
        while last_change() == untouched and gsd.poll() is None:
            time.sleep(0.002)
        began = time.monotonic()
        with suppress(subprocess.TimeoutExpired):
            gsd.wait(seconds)
        gsd.kill()
        errors = gsd.stderr.read().decode()
    assert gsd.returncode in (0, -signal.SIGKILL) and "Traceback" not in errors, errors
    return bool(gsd.returncode), time.monotonic() - began


def _told(*kills):
    return "; ".join(
        f"{each.total()} kills at {when} ({', '.join(f'{n} {outcome}' for outcome, n in sorted(each.items()))})"
        for when, each in zip(("steps", "random moments"), kills, strict=True)
        if each
    )


def _planned(folder):
    repo = Repo.create(folder / "repo")
    with Project.init(repo.path, actor="ann") as project:
        project.plan(milestones([{}, {}, {}], [{}]))
    repo.commit("Plan")
    return repo


def sync(folder, random, sized):
    """The host has merged our milestone, whose worktree is to go, and a teammate's plans. Ours are not committed."""

    def propose(ben):
        ben.project.decisions.add("Theirs")
        _type(ben, "Theirs, committed with no event")

    (repo := _planned(folder)).prefer("git: {isolation: worktree}\nphases: {skip_uat: true}")
    with closing(Team(repo)) as team:
        ann = team.join("ann")
        with closing((place := Member(ann.project.milestones.start("M002").path)).project) as there:
            place.write("sums.py", "sums\n")
            there.worktrees.complete_task("M002/S01/T01", "Summed")
            there.slices.complete("M002/S01")
            there.milestones.complete("M002")
        ann.project.worktrees.push("M002")
        team.merge("milestone/M002")
        team.propose(propose)
        team.merge("pr")
        ann.project.knowledge.add("lesson", "Ours")
        ann.project.decisions.add("Ours")

    def checkout(repo):
        return head(repo), branches(repo), sorted(path.name for path in repo.path.rglob("sums.py"))

    victim = Victim(ann, ["sync"], "project.worktrees.sync()", checkout, atomic=False)
    return _told(*victim.try_out(random, sized(12), sized(25)))


def adopt(folder, random, sized):
    def work(ben):
        ben.project.plan(milestones([{}, {}]))
        ben.project.knowledge.add("rule", "Theirs")
        ben.project.decisions.add("Theirs")
        ben.project.tasks.complete("M001/S01/T01", "Done there")

    with closing(Team(_planned(folder))) as team:
        team.propose(work)
        (ann := team.join("ann")).project.decisions.add("Ours")
    victim = Victim(ann, ["adopt", "origin/pr"], "project.adopt('origin/pr')")
    return _told(*victim.try_out(random, sized(12), sized(50)))


def redact(folder, random, sized):
    with (repo := _planned(folder)).open() as project:
        leak(repo, project)
    shutil.rmtree(repo.path / ".git/gsd/files/.gsd/quarantine")
    shutil.rmtree(repo.path / ".gsd/quarantine")  # so that whatever is found there later is the kill's doing
    repo.commit()

    victim = Victim(repo, ["redact", SECRET, "--yes"], traits=lambda repo: bool(traces(repo)))
    return _told(*victim.try_out(random, sized(24)))


def move(folder, random, sized):
    """A slice goes to another milestone with its tasks and documents, of which git tracks some."""
    with (repo := _planned(folder)).open() as project:
        project.tasks.complete("M001/S01/T01", "Committed")
        project.documents.save("context", unit="M001/S01", text="# Context\n\nA person's prose.\n")
        repo.commit()
        project.tasks.complete("M001/S01/T02", "Not committed")
    victim = Victim(repo, ["move", "M001/S01", "--to", "M002"], "project.move('M001/S01', to='M002')")
    return _told(*victim.try_out(random, sized(12), sized(50)))


def migrate(folder, random, sized):
    """Each tracker starts a project. Then beads, which has grown, is read into its project again."""
    repos = {tool: write(Repo.create(folder / tool / "repo"), files) for tool, files in SAMPLES.items()}
    repos["again"] = write(Repo.create(folder / "again/repo"), beads(bead("old")))
    repos["again"].gsd("migrate", "--yes")
    grown = [bead(f"new-{n}", random.choice(["open", "closed"]), parent=f"epic-{n % 3}") for n in range(30)]
    write(repos["again"], beads(bead("old"), *(bead(f"epic-{n}", issue_type="epic") for n in range(3)), *grown))
    at_random = Counter()
    for repo in repos.values():
        repo.commit()
        at_random += Victim(repo, ["migrate", "--yes"]).try_out(random, sized(5))[1]
    return _told(Counter(), at_random)
