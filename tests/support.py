"""Real repositories and the real command, for tests."""

import json
import os
import subprocess
from pathlib import Path

import starting
from gsd_journal.engine import Project

UNTRACKED = ("exec", "journal", "quarantine", "reports", "runtime")


class Repo:
    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path):
        repo = cls(path)
        repo.write("README.md", "# Shop\n")
        repo.git("init", "-q")
        repo.commit("Start")
        return repo

    def clone(self, path):
        self.git("clone", "-q", ".", str(path))
        return Repo(path)

    def open(self, **options):
        return Project(self.path, **{"actor": "tester"} | options)

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.rstrip("\n")

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def gsd(self, *arguments, code=0, input="", env=None):
        """Run the installed command, and check its exit code unless `code` is None."""
        with starting.gsd(arguments, self.path, os.environ | (env or {})) as process:
            output = process.communicate(input, timeout=120)
        done = subprocess.CompletedProcess(process.args, process.returncode, *output)
        assert "Traceback" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.gsd(*arguments, "--json", **options).stdout)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def prefer(self, yaml):
        self.write(".gsd/PREFERENCES.md", f"---\n{yaml}\n---\n")

    def documents(self):
        """The bytes of every projected file, by its path under `.gsd/`."""
        gsd = self.path / ".gsd"
        paths = {path.relative_to(gsd): path for path in gsd.rglob("*.md")}
        return {
            str(name): path.read_bytes()
            for name, path in paths.items()
            if name.parts[0] not in (*UNTRACKED, "PREFERENCES.md")
        }

    def lose_database(self):
        """With its spare copy, so that only the travelling copy is left to restore it from."""
        (self.path / ".gsd/gsd.db").unlink()
        for spare in (self.path / ".gsd/runtime/spare.jsonl", self.path / ".git/gsd/files/.gsd/runtime/spare.jsonl"):
            spare.unlink(missing_ok=True)

    def quarantined(self):
        return [path.read_bytes() for path in sorted((self.path / ".gsd/quarantine").rglob("*")) if path.is_file()]
