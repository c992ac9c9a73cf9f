"""Three clones and a host do at random what teams do with git, and a model that knows nothing of gsd judges them.

Each command has a word of its own. The model learns what a commit holds by searching it for those words.
"""

import os
import re
from contextlib import closing, suppress
from functools import cache
from random import Random

import pytest

from gsd_journal.engine import Refusal
from team import Team

STEPS = 45
WORD = re.compile(r"word\d+x")


class Model:
    """One clone: what has been made there, and what it has seen of the trunk."""

    def __init__(self, member, builds_on):
        self.member, self.builds_on, self.held_by = member, builds_on, cache(self._search)
        self.made, self.uncarried, self.sightings = set(), set(), set()

    def _search(self, commit):
        found = self.member.tries("grep", "-q", "word", commit, "--", ".gsd/journal")
        text = self.member.git("grep", "-h", "word", commit, "--", ".gsd/journal") if found else ""
        return frozenset(WORD.findall(text))

    def at(self, revision):
        return self.held_by(self.member.git("rev-parse", revision))

    def counting(self):
        """It is asked whenever gsd runs, since that is when a clone sees the trunk."""
        head, *tips = self.member.git("rev-parse", "HEAD", "main", "origin/main").split()
        self.sightings = {*self.sightings, *tips} & set(self.member.git("rev-list", *tips).split())
        on_trunk = set().union(*map(self.held_by, self.sightings))
        self.uncarried -= on_trunk
        found = on_trunk | self.held_by(head)
        for word in sorted(self.uncarried, key=lambda word: int(word[4:-1])):
            if self.builds_on.get(word, word) in (word, *found):
                found.add(word)
        return found


class World:
    def __init__(self, team, random):
        self.team, self.random, self.builds_on, self.number = team, random, {}, 0
        self.models = [Model(team.join(name), self.builds_on) for name in ("ann", "ben", "cy")]
        self.host = Model(team.join("server"), {})
        self.reached = set()
        """The commands that were committed on a trunk while they counted there, or were merged into one."""

    def fresh(self, pattern):
        self.number += 1
        return pattern.format(self.number)

    def branch_of(self, member, pattern="refs/heads"):
        names = member.git("for-each-ref", "--format=%(refname:short)", pattern).split()
        return self.random.choice([name for name in names if "/t" in f"/{name}"] or ["main"])

    def on_trunk(self, member):
        return member.git("branch", "--show-current") == "main"

    def write(self, model, member):
        word, project = self.fresh("word{}x"), member.project
        open_ones = [each for each in project.decisions.list() if not each["superseded_by"]]
        if self.random.random() < 0.3:
            project.knowledge.add("rule", word)
        elif open_ones and self.random.random() < 0.4:
            older = self.random.choice(open_ones)
            project.decisions.add(word, supersedes=older["id"])
            self.builds_on[word] = older["decision"]
        else:
            project.decisions.add(word)
        model.made.add(word)
        model.uncarried.add(word)

    def commit(self, model, member):
        counting = model.counting()
        member.project.status()
        member.save() if self.random.random() < 0.5 else member.commit()
        model.uncarried -= model.at("HEAD")
        self.reached |= counting if self.on_trunk(member) else set()

    def branch(self, model, member):
        member.git("switch", "-qc", self.fresh("t{}"))

    def switch(self, model, member):
        member.tries("switch", "-q", self.random.choice(["main", self.branch_of(member)]))

    def look(self, model, member):
        member.git("fetch", "-q", "--prune")
        if self.random.random() < 0.5:
            self.commit(model, member)
        member.tries("switch", "-q", "--detach", self.branch_of(member, "refs/remotes"))
        self.check(model)
        if self.random.random() < 0.3:
            self.write(model, member)
            self.check(model)
        member.tries("switch", "-q", "main") or member.git("switch", "-qf", "main")

    def push(self, model, member):
        self.commit(model, member)
        branch = member.git("branch", "--show-current")
        member.tries("push", "-q", *["--force"] * (branch != "main"), "origin", branch)

    def pull(self, model, member):
        if self.random.random() < 0.3:
            with suppress(Refusal):
                member.git("fetch", "-q")
                model.counting()
                member.project.worktrees.sync()
            return
        self.commit(model, member)
        self.check(model)
        how = self.random.choice(["--rebase", "--no-rebase"])
        if not member.tries("pull", "-q", "--no-edit", how, "origin", "main"):
            member.tries("rebase", "--abort") or member.tries("merge", "--abort")

    def rebase(self, model, member):
        self.commit(model, member)
        if not member.tries("rebase", "-q", "main"):
            member.tries("rebase", "--abort")

    def merge(self, model, member, *how):
        """On the host, or in a clone."""
        server = self.host.member
        server.git("fetch", "-q", "--prune")
        server.git("reset", "-q", "--hard", "origin/main")
        if local := self.on_trunk(member) and self.random.random() < 0.4:
            self.commit(model, member)
            self.check(model)
        merger = model if local else self.host
        branch = self.branch_of(merger.member, "refs/heads" if local else "refs/remotes")
        if merger.member.tries("merge", "-q", "--no-commit", "-X", "theirs", *(how or ["--no-ff"]), branch):
            self.reached |= merger.at(branch)
            merger.member.git("commit", "-q", "--allow-empty", "-m", "Merged")
            local or server.git("push", "-q", "origin", "main")
        else:
            merger.member.git("reset", "-q", "--hard")

    def squash(self, model, member):
        self.merge(model, member, "--squash")

    def abandon(self, model, member):
        """With no gsd between the commit and the branch's end."""
        if not self.on_trunk(member):
            branch = member.git("branch", "--show-current")
            member.commit()
            model.uncarried -= model.at("HEAD")
            member.git("switch", "-q", "main")
            member.git("branch", "-qD", branch)

    def stash(self, model, member):
        if not member.git("stash", "list"):
            member.git("stash", "-q", *self.random.choice([["-u"], []]))
        elif not member.tries("stash", "pop", "-q"):
            member.git("reset", "-q", "--hard")
            member.git("stash", "drop", "-q")

    def reset(self, model, member):
        target = self.random.choice(["HEAD~1", "origin/main"])
        if member.tries("cat-file", "-e", f"{target}:.gsd/PREFERENCES.md"):
            member.git("reset", "-q", "--hard", target)

    def force_push(self, model, member):
        if self.on_trunk(member):
            self.reset(model, member)
            member.git("push", "-qf", "origin", "main")

    def check(self, model):
        member, expected = model.member, model.counting()
        log = member.project.history.log(all=True, type=["decision.added", "rule.added"])
        assert {entry["data"]["title"] for entry in log if not entry["aside"]} == expected
        assert {*member.decisions(), *member.rules()} == expected
        assert model.made <= {entry["data"]["title"] for entry in log}
        assert model.at("main") | model.at("origin/main") <= self.reached
        return frozenset(expected), member.project.export()


WEIGHTS = {"write": 8, "commit": 2, "branch": 3, "switch": 3, "look": 3, "push": 5, "pull": 3, "rebase": 1}
WEIGHTS |= {"merge": 1, "squash": 1, "abandon": 1, "stash": 2, "reset": 1, "force_push": 1}


@pytest.mark.parametrize("seed", range(int(os.environ.get("BRANCH_SEEDS", 4))))
@pytest.mark.long
def test_the_plan_reaches_the_trunk_only_as_code_does(repo, project, monkeypatch, seed):
    random = Random(seed)
    monkeypatch.setattr(os, "urandom", Random(-seed).randbytes)  # the streams' names break ties in fold order
    with closing(Team(repo)) as team:
        world, exports = World(team, random), {}
        for model in world.models:
            world.check(model)
        for name in random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
            model = random.choice(world.models)
            print(model.member.path.name, name)
            getattr(world, name)(model, model.member)
            counting, export = world.check(model)
            assert exports.setdefault(counting, export) == export
            assert set(WORD.findall(on_host(team))) <= world.reached
        for model in world.models:
            assert [each.message for each in model.member.project.doctor() if each.area in ("views", "journal")] == []


def on_host(team):
    names = team.host.git("ls-tree", "-r", "--name-only", "main", ".gsd/journal").split()
    return team.host.git("show", *(f"main:{name}" for name in names))
