"""The files that make a project live well in git, and its first PREFERENCES.md."""

import os
import re
from contextlib import suppress
from pathlib import Path

from gsd_journal.adapters.disk import drafts, files, formatter_ignores
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.layout import common_dir
from gsd_journal.adapters.git.tracking import tracked
from gsd_journal.adapters.preferences.model import GitPreferences
from gsd_journal.adapters.preferences.preference_files import file_in
from gsd_journal.domain.core.items import PROJECT_ROLES, RESEARCH_ROLES, UNIT_ROLES

RUNTIME_PATHS = (
    ".gsd/gsd.db*",
    ".gsd/STATE.md",
    ".gsd/exec/",
    ".gsd/quarantine/",
    ".gsd/reports/",
    ".gsd/runtime/",
    ".gsd/worktrees/",
    ".gsd-worktrees/",
    ".gsd-backups/",
)
"""What is never committed, relative to the project's root."""
_RUNTIME = "(^|/)({}|\\.gsd/journal/(?!events/))|\\.gsd-tmp$".format(
    "|".join(re.escape(path).replace("\\*", "[^/]*") + ("" if path[-1] == "/" else "$") for path in RUNTIME_PATHS)
)

# The last lines bring the travelling copy back from under GSD Pi's `.gsd/journal/` line, or anyone's `*.jsonl`.
_JOURNAL = ("!.gsd/journal/", ".gsd/journal/*", "!.gsd/journal/events/", "!.gsd/journal/events/*.jsonl")
_UNIT_ROLES = ("ROADMAP", "PLAN", "SUMMARY", "ASSESSMENT", "VALIDATION", *UNIT_ROLES)
_DOCUMENTS = (
    *(f"/{role}.md" for role in ("DECISIONS", "REQUIREMENTS", "KNOWLEDGE", "ROADMAP", "QUEUE", "QUICK")),
    *(f"/{'research/' * (role in RESEARCH_ROLES)}{role}.md" for role in PROJECT_ROLES),
    *(f"/*/**/*-{role}.md" for role in _UNIT_ROLES),
)
"""What git ignores under `git.journal_only`. The patterns never change, or two branches would conflict over them."""
_ATTRIBUTES = (
    "*.md merge=union",
    "PREFERENCES.md !merge",
    "preferences.md !merge",
    "journal/events/** -text linguist-generated",
)
_BEGIN, _END = "# gsd-journal: begin", "# gsd-journal: end"
_PREFERENCES = """\
---
# To name your coding agent, run: gsd setup claude (or gemini, codex, opencode, cursor)
# Each value below is the default. Remove the # before one to change it.
# git:
#   isolation: none          # or branch, or worktree: where a milestone's work is done
#   commit_docs: true        # commit the plans and the journal with the code
#   manage_gitignore: true
# verification_commands: []  # run after every task by `gsd auto`, such as [make test]
# phases: {skip_discussion: false, skip_research: true, skip_uat: false, skip_reassess: false}
# parallel: {enabled: false, max_workers: 2}
---

# Preferences

This file is yours. It overrides `~/.gsd/PREFERENCES.md`.
"""


def is_runtime(path: str) -> bool:
    """Whether git must never hold this path, of this project or of another in the repository."""
    return bool(re.search(_RUNTIME, path))


def write_preferences(dirs: ProjectDirs) -> None:
    if not os.path.lexists(path := file_in(dirs.gsd)):
        files.replace(path, _PREFERENCES.encode(), dirs.runtime)


def keep_git_files(dirs: ProjectDirs, git: GitPreferences, *, adding: bool = True) -> None:
    """Bring our block in `.gitattributes` and each `.gitignore` up to date, and leave the rest of each as it is.

    Without `adding`, a root `.gitignore` that lacks the block stays without it.
    """
    _keep_block(dirs.gsd / ".gitattributes", _ATTRIBUTES)
    keep_excludes(dirs, git)
    if git.manage_gitignore and dirs.git_dir:
        private = () if git.commit_docs else ("/.gsd",)
        _keep_shared(dirs, dirs.root / ".gitignore", (*RUNTIME_PATHS, *_JOURNAL, *private), adding)
        # The file above is the user's, who may take the block out. This one reaches every clone that has the journal.
        inside = (line.replace(".gsd/", "/") for line in (*RUNTIME_PATHS, *_JOURNAL) if ".gsd/" in line)
        _keep_block(dirs.gsd / ".gitignore", (*inside, *(_DOCUMENTS if git.journal_only else ())))
        if git.commit_docs:
            _keep_formatters_off(dirs)


def shared_files(dirs: ProjectDirs) -> list[Path]:
    """The user's files that may hold a block of ours."""
    return [
        dirs.root / ".gitignore",
        *((dirs.top or dirs.root) / name for name in formatter_ignores.IGNORE_FILES.values()),
    ]


def _keep_formatters_off(dirs: ProjectDirs) -> None:
    for name, text in formatter_ignores.SETTINGS.items():
        if not os.path.lexists(dirs.gsd / name):
            files.replace(dirs.gsd / name, text.encode(), dirs.runtime)
    for name in formatter_ignores.ignore_files_needed(dirs):
        _keep_shared(dirs, (dirs.top or dirs.root) / name, (".gsd/",))


def _keep_shared(dirs: ProjectDirs, path: Path, lines: tuple[str, ...], adding: bool = True) -> None:
    """A file that is tracked but not there, as in a sparse checkout, is not an empty one."""
    assert dirs.top and dirs.git_dir
    if os.path.lexists(path) or not tracked(dirs.top, dirs.git_dir, (str(path.relative_to(dirs.top)),)):
        _keep_block(path, lines, adding)


def keep_excludes(dirs: ProjectDirs, git: GitPreferences) -> None:
    """Have this clone ignore the runtime files on every branch, also on one from before the project."""
    private = (".gsd",) if git.manage_gitignore and not git.commit_docs else ()
    with suppress(OSError):  # as in an agent's sandbox
        _keep_excluded(dirs, dirs.root, [f"/{path}" for path in (*RUNTIME_PATHS, *private, f"**/*{drafts.SUFFIX}")])


def exclude(dirs: ProjectDirs, folder: Path) -> None:
    """Have this clone ignore a folder."""
    _keep_excluded(dirs, folder, [""])


def _keep_excluded(dirs: ProjectDirs, folder: Path, patterns: list[str]) -> None:
    if dirs.top and dirs.git_dir:
        start = "".join(f"/{_literal(part)}" for part in folder.relative_to(dirs.top).parts)
        exclude = Path(files.real(common_dir(dirs.git_dir) / "info" / "exclude"))
        _keep_block(exclude, tuple(start + pattern for pattern in patterns), name=f" {start}/")


def block_of(data: bytes, name: str = "") -> bytes:
    """Our part of one of those files."""
    found = _block_pattern(name).search(data)
    return found[0] if found else b""


def with_block(data: bytes, block: bytes, name: str = "") -> bytes:
    """The file with this block in the place of the one that it has, or else at its end."""
    end = b"\r\n" if b"\r\n" in data else b"\n"
    block = end.join(block.splitlines())
    new, found = _block_pattern(name).subn(lambda _: block, data, count=1)
    gap = b"" if not data else end if data.endswith(b"\n") else end * 2
    return new if found else data + gap + block + end


def without_block(data: bytes) -> bytes:
    """The user's part of one of those files."""
    return _block_pattern("").sub(b"", data, count=1)


def _block_pattern(name: str) -> re.Pattern[bytes]:
    return re.compile(os.fsencode(rf"{re.escape(_BEGIN + name)}(?=\s*\n).*?{_END}"), re.DOTALL)


def _literal(name: str) -> str:
    return re.sub(r"[][*?\\]", r"\\\g<0>", name).replace("\n", "?")


def _keep_block(path: Path, lines: tuple[str, ...], adding: bool = True, name: str = "") -> None:
    if path.is_symlink() or path.is_dir():  # git reads neither
        return
    old = files.read(path) or b""
    new = with_block(old, os.fsencode("\n".join((_BEGIN + name, *lines, _END))), name)
    if new != old and (adding or block_of(old, name)):
        files.replace(path, new)
