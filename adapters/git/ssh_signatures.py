"""Signing with the SSH key that git signs commits with, and checking such a signature with `ssh-keygen`."""

import os
import shlex
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git import commits
from gsd_journal.adapters.git.command import Git
from gsd_journal.domain.core.errors import Unavailable

NAMESPACE = "gsd-journal"
"""So that no signature on a commit can pass for one on events, nor the other way round."""


class SigningKey(NamedTuple):
    program: str
    key: str
    """A file or a public key, as `user.signingKey` has it. If it is empty, `command` prints one."""
    command: str
    git: Git

    @classmethod
    def of(cls, git: Git) -> "SigningKey | None":
        """The user's, if git signs each commit here with SSH."""
        if git.find("config", "--get", "gpg.format") != "ssh" or not commits.are_signed(git):
            return None
        program, key = (
            git.find("config", "--type=path", "--get", each) for each in ("gpg.ssh.program", "user.signingKey")
        )
        return cls(
            program or "ssh-keygen", key or "", git.find("config", "--get", "gpg.ssh.defaultKeyCommand") or "", git
        )

    def sign(self, statement: bytes) -> bytes:
        key = self.key or (self._run(shlex.split(self.command)).partition("\n")[0] if self.command else "")
        if not key:
            raise Unavailable("git has no user.signingKey.")
        with files.temporary_folder() as folder:
            if key.startswith(("key::", "ssh-")):  # its private half is with the user's agent
                files.write(folder / "key.pub", os.fsencode(key.removeprefix("key::")))
                key = str(folder / "key.pub")
            files.write(folder / "events", statement)
            self._run([self.program, "-Y", "sign", "-n", NAMESPACE, "-f", key, str(folder / "events")])
            if not (signature := files.read(folder / "events.sig")):
                raise Unavailable(f"{self.program} wrote no signature.")
            return signature

    def _run(self, command: Sequence[str]) -> str:
        """A passphrase is asked for on the terminal, and never read from our input."""
        try:
            done = subprocess.run(command, cwd=self.git.top, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            raise Unavailable(f"{command[0]} could not be run ({error.strerror}).") from None
        if done.returncode:
            raise Unavailable(f"{command[0]} says: {os.fsdecode(done.stderr).strip()[-500:]}")
        return os.fsdecode(done.stdout)


def is_genuine(statement: bytes, signature: bytes, signers: str) -> bool:
    """Whether any key among these allowed signers has signed the statement."""
    questions = (("find-principals", "-f", "signers"), ("check-novalidate", "-n", NAMESPACE))
    return all(_says_yes(statement, signature, signers, *each) for each in questions)


def verifies(statement: bytes, signature: bytes, signers: str, principal: str) -> bool:
    """Whether a key that these allowed signers give the principal has signed the statement."""
    possible = 0 < len(principal) < 1000 and principal.isprintable()
    question = ("verify", "-n", NAMESPACE, "-f", "signers", "-I", principal.encode())
    return possible and _says_yes(statement, signature, signers, *question)


def _says_yes(statement: bytes, signature: bytes, signers: str, *question: str | bytes) -> bool:
    with files.temporary_folder() as folder:
        files.write(folder / "signers", signers.encode())
        files.write(folder / "signature", signature)
        command = ["ssh-keygen", "-Y", *question, "-s", "signature"]
        try:
            return not subprocess.run(command, cwd=folder, input=statement, capture_output=True).returncode
        except OSError as error:
            raise Unavailable(f"Signatures need ssh-keygen, which could not be run ({error.strerror}).") from None
