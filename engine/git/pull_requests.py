"""Opening a pull request through GitHub's `gh`, from the repository itself or from a fork of it."""

import os
import re
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from gsd_journal.adapters.git.queries import scrubbed_environment
from gsd_journal.domain.core.errors import NeedsAttention
from gsd_journal.domain.git import commit_messages
from gsd_journal.engine.git import on_host
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.repository import Repository
from gsd_journal.engine.history import proposal
from gsd_journal.projections import changes

_ADDRESS = re.compile(r"(?:\w+://(?:[^/@]*@)?([^/:]+)(?::\d+)?/|(?:[^/@]*@)?([^/:]+):/?)([^/]+)/([^/]+?)(?:\.git)?/?")
_LONGEST_BODY = 60_000


class _Hosted(NamedTuple):
    host: str
    """Empty for github.com."""
    owner: str
    name: str


def open_for(repository: Repository, site: Site, base: str) -> str:
    """Open one for a branch that is pushed, unless it has one, and give its address."""
    with repository.workspace.reading() as state:
        message = commit_messages.merge(state, site.unit, site.name, site.branch)
    plan = _plan(repository, site, base)
    # gh reads and writes UTF-8, whatever the locale.
    title, _, body = (text.encode(errors="replace") for text in message.partition("\n\n"))
    body = body[-_LONGEST_BODY // 3 :]
    if len(plan) > (room := _LONGEST_BODY - len(body)):  # at a line's end, so that no code span is left open
        plan = plan[:room].rpartition(b"\n")[0] + b"\n\nThere is more. To see all of it, run `gsd diff`.\n\n"
    body = (plan + body).decode(errors="ignore").encode()
    words = ["gh", "pr", "create", *(("--base", base) if base else ()), *_head(repository, site, base)]
    command = [*map(os.fsencode, words), b"--title", title, b"--body", body]
    try:
        done = subprocess.run(
            command, cwd=repository.git.top, env=scrubbed_environment(), input=b"", capture_output=True
        )
    except FileNotFoundError:
        raise NeedsAttention(
            f"{site.branch} is pushed, but a pull request needs GitHub's gh, which is not installed."
        ) from None
    except OSError as error:
        raise NeedsAttention(f"{site.branch} is pushed, but gh could not be run: {error.strerror}.") from None
    said = (done.stderr if done.returncode else done.stdout).decode(errors="replace").strip()
    if done.returncode and "already exists" not in said:
        raise NeedsAttention(f"{site.branch} is pushed, but gh could not open a pull request:\n{said}")
    return said.rpartition("\n")[2]


def _plan(repository: Repository, site: Site, base: str) -> bytes:
    """What the request does to the plan, for its reviewers."""
    refs = (f"refs/remotes/{repository.preferences.remote}/{base}", f"refs/heads/{base}")
    onto = next(filter(repository.git.commit_at, refs), None) if repository.preferences.commit_docs else None
    found = proposal.of_merge(repository.workspace, onto, f"refs/heads/{site.branch}") if onto else []
    return f"{changes.markdown(found)}\n".encode(errors="replace") if found else b""


def _head(repository: Repository, site: Site, base: str) -> list[str]:
    """Given a bare branch, gh looks for it in the upstream repository."""
    remote, branch = on_host.remote_of(repository, site.branch), on_host.name_of(repository, site)
    if fork := _hosted(repository, remote, pushing=True):
        found = (each for each in _upstreams(repository, remote, base) if each and each.host == fork.host)
        if (upstream := next(found, fork)) != fork:
            return ["--repo", "/".join(filter(None, upstream)), "--head", f"{fork.owner}:{branch}"]
    return ["--head", branch]


def _upstreams(repository: Repository, fork: str, base: str) -> Iterator[_Hosted | None]:
    """The repositories that the request may be meant for, the likeliest first."""
    git = repository.git
    remotes = git.ask("remote").split("\n")
    for remote in remotes:  # as `gh repo set-default` recorded it
        chosen = git.find("config", "--get", f"remote.{remote}.gh-resolved")
        if chosen and (found := _hosted(repository, remote)):
            yield _Hosted(found.host, *chosen.split("/")[-2:]) if "/" in chosen else found
    tracked = git.find("config", "--get", f"branch.{base}.remote") if base else None
    others = [each for each in (tracked, "upstream", repository.preferences.remote, "origin") if each and each != fork]
    yield from (_hosted(repository, remote) for remote in (*others, fork) if remote in remotes)


def _hosted(repository: Repository, remote: str, *, pushing: bool = False) -> _Hosted | None:
    """Whose repository a remote is, by its URL as git rewrites it or else as it was typed."""
    git = repository.git
    urls = [git.ask("remote", "get-url", *["--push"] * pushing, "--", remote)]
    urls += [git.find("config", "--get", f"remote.{remote}.{key}") or "" for key in (*["pushurl"] * pushing, "url")]
    for found in filter(None, map(_ADDRESS.fullmatch, urls)):
        host = (found[1] or found[2]).lower()
        alias = "github.com" in host or "." not in host  # such as github-work, in ~/.ssh/config
        return _Hosted("" if alias else host, found[3], found[4])
    return None
