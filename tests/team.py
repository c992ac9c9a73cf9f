"""Clones of one bare host."""

import subprocess

from support import Repo

T01, T02 = "M001/S01/T01", "M001/S01/T02"


class Member(Repo):
    """A clone, with its project kept open as a long-lived process would."""

    def __init__(self, path):
        super().__init__(path)
        self.project = self.open(actor=self.path.name)

    def said(self):
        """The notices since this was last asked, those of a read now included."""
        return "\n".join(self.project.status()["notices"])

    def decisions(self):
        return [each["decision"] for each in self.project.decisions.list()]

    def rules(self):
        return [each["text"] for each in self.project.knowledge.list("rule")]

    def aside(self):
        return [entry["type"] for entry in self.project.history.log(all=True) if entry["aside"]]

    def save(self):
        return self.project.worktrees.commit_planning()

    def look_at(self, branch):
        self.git("switch", "-q", branch)
        self.project.status()

    def holds(self, text, revision="HEAD", path="."):
        return self.tries("grep", "-qF", text, revision, "--", path)

    def tries(self, *arguments):
        return not subprocess.run(["git", *arguments], cwd=self.path, capture_output=True).returncode

    def faults(self):
        return [finding.message for finding in self.project.doctor() if finding.fault] + self.quarantined()


class Team:
    def __init__(self, repo):
        """`repo` is what the host begins with."""
        repo.commit("Plan")
        self.folder, self.host = repo.path.parent, Repo(repo.path.with_name("host.git"))
        repo.git("clone", "-q", "--bare", ".", str(self.host.path))
        self.members = []

    def join(self, name, *options):
        self.host.git("clone", "-q", *options, f"file://{self.host.path}", str(self.folder / name))
        self.members.append(Member(self.folder / name))
        return self.members[-1]

    def propose(self, work, branch="pr"):
        """A stranger pushes a branch on which they have done this work."""
        stranger = self.join(f"stranger-{len(self.members)}")
        stranger.git("switch", "-qc", branch)
        work(stranger)
        stranger.commit("Proposal")
        stranger.git("push", "-q", "origin", branch)
        return stranger

    def merge(self, branch, how="squash"):
        """As a host does it: with no attributes, so that two changes to one document conflict."""
        self.host.write("info/attributes", "* merge=text\n")
        tree = self.host.git("merge-tree", "--write-tree", "main", branch)
        parents = ["-p", "main", *(["-p", branch] if how == "merge" else [])]
        self.host.git("update-ref", "refs/heads/main", self.host.git("commit-tree", *parents, "-m", "Merged", tree))
        self.host.git("update-ref", "-d", f"refs/heads/{branch}")

    def close(self):
        for member in self.members:
            member.project.close()
