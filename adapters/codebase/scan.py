"""Looking over a checkout for CODEBASE.md: its tracked files, its manifests, and what the files' names give away."""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from gsd_journal.adapters.codebase import manifests
from gsd_journal.adapters.disk import files
from gsd_journal.adapters.git.queries import paths as git_paths
from gsd_journal.domain.core import limits
from gsd_journal.domain.core.errors import Refusal
from gsd_journal.projections.documents.codebase import MapLine, Survey
from gsd_journal.projections.markdown.markup import normalise

MOST_MANIFESTS, MOST_WALKED = 40, 20_000
_PLANNING = re.compile(r"(?:^|/)(?:\.gsd(?:-worktrees|-backups)?|\.planning)(?:/|\Z)")
_BUILT = ("node_modules", "__pycache__", "venv", "target", "dist", "build")
_FOREIGN = re.compile(r"(?:^|/)(?:node_modules|vendor|third_party|fixtures|testdata|__fixtures__)/")
_TEST = re.compile(r"(?i:(?:^|/)\.?(?:tests?|spec|__tests__)/)|(?:^|/)test_|[._](?:test|spec)\.\w+\Z|Tests?\.\w+\Z")
_TEST_NAME = re.compile(r"^(test_).*(\.\w+)\Z|((?:[._](?:test|spec)|Tests?)\.\w+)\Z")
_PROGRAM = re.compile(
    r"(?:^|/)(?:(?:__main__|main|manage|wsgi|asgi)\.py|main\.(?:go|rs|c|cc|cpp|swift|kt|dart|zig)|src/bin/[^/]+\.rs"
    r"|Program\.cs|(?:Main|\w*Application)\.(?:java|kt)|config\.ru|src/(?:main|index)\.[jt]sx?)\Z"
    r"|^(?:bin/[^/]+|(?:app|cli|server|index|main)\.(?:py|[cm]?[jt]s|php|html|rb))\Z"
)
_SETTINGS = {
    "Style and checks": re.compile(
        r"(?:^|/)(?:\.editorconfig|\.?ruff\.toml|\.flake8|\.pylintrc|mypy\.ini|\.pre-commit-config\.yaml|tsconfig\.json"
        r"|\.(?:eslint|prettier)rc[\w.]*|(?:eslint|prettier)\.config\.\w+|biome\.jsonc?|\.?(?:rustfmt|clippy)\.toml"
        r"|\.golangci\.\w+|\.rubocop\.yml|\.clang-(?:format|tidy)|\.swiftlint\.yml|checkstyle\.xml)\Z"
    ),
    "Continuous integration": re.compile(
        r"^(?:\.github/workflows/[^/]+|\.gitlab-ci\.yml|\.circleci/config\.yml|Jenkinsfile|azure-pipelines\.yml|\.ci/run)\Z"
    ),
    "Guides": re.compile(r"^(?:docs/|\.github/)?(?:README|CONTRIBUTING|AGENTS|CLAUDE|ARCHITECTURE)(?:\.\w+)?\Z", re.I),
}
_LANGUAGES = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs"), "JavaScript"),
    **dict.fromkeys(("ts", "tsx"), "TypeScript"),
    **dict.fromkeys(("c", "h"), "C"),
    **dict.fromkeys(("cc", "cpp", "hpp"), "C++"),
    **dict.fromkeys(("ex", "exs"), "Elixir"),
    "py": "Python",
    "rs": "Rust",
    "go": "Go",
    "java": "Java",
    "kt": "Kotlin",
    "scala": "Scala",
    "rb": "Ruby",
    "php": "PHP",
    "swift": "Swift",
    "cs": "C#",
    "dart": "Dart",
    "vue": "Vue",
    "svelte": "Svelte",
    "sh": "Shell",
    "sql": "SQL",
}


def survey(folder: Path, notify: Callable[[str], None]) -> Survey:
    """A manifest that cannot be read loses its own part, with a notice."""
    paths = sorted({_printable(path) for path in _tracked(folder)}, key=lambda path: (path.lower(), path))
    paths = [path for path in paths if not _PLANNING.search(path)]
    own = sorted((path for path in paths if not _FOREIGN.search(path)), key=lambda path: path.count("/"))
    found = Survey(paths, [], [], [], list(_conventions(own)))
    names = defaultdict(set)
    for place, name in map(posixpath.split, own):
        names[place].add(name)
    for path in islice((path for path in own if manifests.NAMES.fullmatch(posixpath.basename(path))), MOST_MANIFESTS):
        place, name = posixpath.split(path)
        if not files.is_file(folder / path) or not (folder / path).resolve().is_relative_to(folder):
            continue
        try:
            text = normalise(files.read_text(folder / path, limits.TEXT))
            said = manifests.read(manifests.Manifest(name, text, names[place] | names[""]))
        except (Refusal, *manifests.BROKEN) as error:
            notify(f"CODEBASE.md leaves out what {path} says, because it cannot be read: {error}")
            continue
        for topic, facts, label in (
            ("entry points", found.entry_points, path),
            ("commands", found.commands, path),
            ("dependencies", found.dependencies, path),
            ("development dependencies", found.dependencies, f"{path}, optional or for development"),
            ("tools", found.conventions, f"Set up in {path}"),
        ):
            facts += [MapLine(label, [*map(_printable, values)]) for key, values in said.items() if key == topic]
    if programs := [path for path in own if _PROGRAM.search(path) and not _TEST.search(path)]:
        found.entry_points.append(MapLine("Main files", programs))
    return found


def _printable(text: str) -> str:
    """A name that is not UTF-8, or that holds a line break, as it can stand in a document."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _tracked(folder: Path) -> set[str]:
    """Before anything is tracked, what `git add` would take. Outside git, what is neither hidden nor built."""
    tracked = git_paths(folder, "ls-files", "--cached")
    if tracked is None:
        return set(islice(_walk(folder), MOST_WALKED))
    if tracked:
        return set(tracked) - set(git_paths(folder, "ls-files", "--deleted") or ())
    return {path.rstrip("/") for path in git_paths(folder, "ls-files", "-o", "--exclude-standard") or ()}


def _walk(folder: Path) -> Iterator[str]:
    for place, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _BUILT)
        yield from (os.path.relpath(f"{place}/{name}", folder) for name in sorted(names) if name[0] != ".")


def _conventions(paths: Sequence[str]) -> Iterator[MapLine]:
    source = {path: language for path in paths if (language := _LANGUAGES.get(posixpath.splitext(path)[1][1:]))}
    if source:
        yield MapLine("Languages, most used first", [name for name, _ in Counter(source.values()).most_common(6)])
    tests = [path for path in source if _TEST.search(path)]
    if places := Counter(map(_test_folder, tests)):
        yield MapLine("Tests are in", [place for place, _ in places.most_common(5)])
    matches = filter(None, (_TEST_NAME.search(posixpath.basename(path)) for path in tests))
    if shapes := Counter(f"*{match[3]}" if match[3] else f"{match[1]}*{match[2]}" for match in matches):
        yield MapLine("Tests are named", [shape for shape, _ in shapes.most_common(3)])
    for label, pattern in _SETTINGS.items():
        if matching := [path for path in paths if pattern.search(path)]:
            yield MapLine(label, matching)


def _test_folder(path: str) -> str:
    """The folder of tests that it is in, or else the top folder of the code that it stands beside."""
    found = re.match(r"(?i)(?:.*?/)??\.?(?:tests?|spec|__tests__)/|[^/]*/", path)
    return found[0] if found else "./"
