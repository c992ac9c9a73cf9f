"""Keeping prettier and markdownlint off the documents, which they would rewrite or refuse at every commit."""

from collections.abc import Iterator

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.queries import ask

SETTINGS = {
    # Prettier asks for the pragma only in a file that it reads as a language with comments.
    ".prettierrc": '{"requirePragma": true, "overrides": [{"files": "*", "options": {"parser": "markdown"}}]}\n',
    ".markdownlint-cli2.jsonc": '{"ignores": ["**"]}\n',
}
"""Files for `.gsd/`. They do for a tool that looks for settings beside what it formats."""
IGNORE_FILES = {"prettier": ".prettierignore", "markdownlint": ".markdownlintignore"}
"""For the others, by tool. They only count at the top of the repository, so they are made only where it is in use."""
_CALLERS = ("package.json", ".pre-commit-config.yaml", "lefthook.yml", ".lintstagedrc", ".husky/pre-commit")
_LONGEST = 1 << 20


def ignore_files_needed(dirs: ProjectDirs) -> Iterator[str]:
    """That of each tool which has settings here, or which a hook or its manager names."""
    if dirs.top:
        folders = {dirs.top, dirs.root}
        hooks = dirs.top / (ask(dirs.top, "rev-parse", "--git-path", "hooks") or "").removesuffix("\n")
        callers = (hooks / "pre-commit", *(folder / name for folder in folders for name in _CALLERS))
        texts = [files.read(path, _LONGEST) or b"" for path in callers if files.is_file(path)]
        settings = [name.lstrip(".") for folder in folders for name in files.names(folder)]
        for tool, name in IGNORE_FILES.items():
            if any(each.startswith(tool) for each in settings) or any(tool.encode() in text for text in texts):
                yield name
