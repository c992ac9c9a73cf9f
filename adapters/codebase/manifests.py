"""What a build tool's manifest says of entry points, commands and dependencies. Manifests are read, and never run."""

import configparser
import json
import re
import tomllib
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, Literal, NamedTuple
from xml.etree import ElementTree

Topic = Literal["entry points", "commands", "dependencies", "development dependencies", "tools"]
TopicValues = Iterator[tuple[Topic, Iterable[str]]]


class Manifest(NamedTuple):
    name: str
    text: str
    nearby: Container[str]
    """The names of the files in its folder and at the top, such as a lock file or a wrapper script."""

    def find(self, pattern: str) -> list[str]:
        return re.findall(pattern, self.text, re.MULTILINE)

    def tool(self, by_file: dict[str, str], otherwise: str) -> str:
        return next((tool for name, tool in by_file.items() if name in self.nearby), otherwise)


_Reader = Callable[[Manifest], TopicValues]


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data or {}


def _requirements(lines: Iterable[object]) -> list[str]:
    """Only the names: the rest of a line may be an address with a password in it."""
    found = (re.match(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:[\[<>=!~;@(#]|\Z)", each) for each in map(str, lines))
    return [match[1] for match in found if match]


def _pyproject(manifest: Manifest) -> TopicValues:
    data = tomllib.loads(manifest.text)
    project, tools, poetry = _at(data, "project"), _at(data, "tool"), _at(data, "tool", "poetry")
    scripts = _at(project, "scripts") | _at(project, "gui-scripts") | _at(poetry, "scripts")
    groups = [*_at(project, "optional-dependencies").values(), *_at(data, "dependency-groups").values()]
    groups += [_at(group, "dependencies") for group in _at(poetry, "group").values()]
    extra = _requirements(line for group in (*groups, _at(poetry, "dev-dependencies")) for line in group)
    needed = _requirements([*_at(project, "dependencies"), *_at(poetry, "dependencies")])
    runner = manifest.tool({"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"}, "")
    checks = {"pytest": "pytest", "ruff": "ruff check", "mypy": "mypy", "pyright": "pyright", "tox": "tox"}
    used = [command for tool, command in checks.items() if tool in (*tools, *extra, *needed)]
    yield "entry points", (f"{name} = {target}" for name, target in scripts.items())
    if project or poetry:
        yield "commands", [{"uv": "uv sync", "": "pip install -e ."}.get(runner, f"{runner} install")]
    yield "commands", (f"{runner} run {command}" if runner else command for command in used)
    yield "dependencies", (name for name in needed if name != "python")
    yield "development dependencies", (name for name in extra if name != _at(project, "name"))
    yield "tools", (tool for tool in ("ruff", "black", "isort", "mypy", "pyright", "pylint") if tool in tools)


def _requirements_txt(manifest: Manifest) -> TopicValues:
    yield "commands", [f"pip install -r {manifest.name}"]
    developing = re.search("dev|test|doc|lint", manifest.name)
    yield "development dependencies" if developing else "dependencies", _requirements(manifest.text.split("\n"))


def _setup_cfg(manifest: Manifest) -> TopicValues:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(manifest.text)
    yield "entry points", parser.get("options.entry_points", "console_scripts", fallback="").split("\n")
    yield "dependencies", _requirements(parser.get("options", "install_requires", fallback="").split("\n"))


def _setup_py(manifest: Manifest) -> TopicValues:
    yield "entry points", manifest.find(r"""["']([\w.-]+ ?= ?[\w.]+:[\w.]+)["']""")
    yield "commands", ["pip install -e ."]
    for listing in manifest.find(r"install_requires\s*=\s*\[((?:[^\[\]]|\[[\w, -]*\])*+)\]"):
        yield "dependencies", _requirements(re.findall(r"""["']([^"'\n]+)["']""", listing))


def _pipfile(manifest: Manifest) -> TopicValues:
    data = tomllib.loads(manifest.text)
    yield "commands", ["pipenv install"]
    yield "dependencies", _at(data, "packages")
    yield "development dependencies", _at(data, "dev-packages")


def _package_json(manifest: Manifest) -> TopicValues:
    data = json.loads(manifest.text)
    tool = manifest.tool({"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}, "npm")
    programs = _at(data, "bin")
    yield "entry points", [programs] if isinstance(programs, str) else (f"{n} = {p}" for n, p in programs.items())
    yield "entry points", (data[key] for key in ("main", "module") if key in data)
    yield "commands", [f"{tool} install"]
    built_in = () if tool == "bun" else ("test", "start")
    yield "commands", (f"{tool} {name if name in built_in else f'run {name}'}" for name in _at(data, "scripts"))
    yield "dependencies", [*_at(data, "dependencies"), *_at(data, "peerDependencies")]
    yield "development dependencies", _at(data, "devDependencies")


def _composer(manifest: Manifest) -> TopicValues:
    data = json.loads(manifest.text)
    yield "entry points", _at(data, "bin")
    yield "commands", ["composer install", *(f"composer {script}" for script in _at(data, "scripts"))]
    yield "dependencies", _at(data, "require")
    yield "development dependencies", _at(data, "require-dev")


def _cargo(manifest: Manifest) -> TopicValues:
    data = tomllib.loads(manifest.text)
    programs = ([each[key] for key in ("name", "path") if key in each] for each in _at(data, "bin"))
    yield "entry points", map(" = ".join, programs)
    yield "commands", ["cargo build", "cargo test"]
    yield "dependencies", [*_at(data, "dependencies"), *_at(data, "workspace", "dependencies")]
    yield "development dependencies", [*_at(data, "dev-dependencies"), *_at(data, "build-dependencies")]


def _maven(manifest: Manifest) -> TopicValues:
    root, tool = ElementTree.fromstring(manifest.text), manifest.tool({"mvnw": "./mvnw"}, "mvn")
    yield "entry points", (each.text or "" for each in root.iterfind(".//{*}mainClass"))
    yield "commands", [f"{tool} package", f"{tool} test"]
    for each in root.iterfind("{*}dependencies/{*}dependency"):
        testing = each.findtext("{*}scope") == "test"
        yield "development dependencies" if testing else "dependencies", [each.findtext("{*}artifactId", "")]


def _gradle(manifest: Manifest) -> TopicValues:
    tool, named = manifest.tool({"gradlew": "./gradlew"}, "gradle"), r"""[ (]+["'][\w.-]+:([\w.-]+)"""
    yield "entry points", manifest.find(r"""mainClass\w*(?:\.set)?[ =(]+["']([\w.]+)""")
    yield "commands", [f"{tool} build", f"{tool} test"]
    yield "dependencies", manifest.find(rf"\b(?:implementation|api|compileOnly|runtimeOnly){named}")
    yield "development dependencies", manifest.find(rf"\btest(?:Implementation|RuntimeOnly){named}")


def _gemfile(manifest: Manifest) -> TopicValues:
    gems = manifest.find(r"""^[ \t]*gem[ (]+["']([\w.-]+)""")
    yield "commands", ["bundle install", *(["bundle exec rspec"] if any("rspec" in gem for gem in gems) else [])]
    yield "dependencies", gems


def _rakefile(manifest: Manifest) -> TopicValues:
    yield "commands", ["rake", *(f"rake {task}" for task in manifest.find(r"""^task[ (]+[:"']?(?!default)(\w+)"""))]


def _make(manifest: Manifest) -> TopicValues:
    rules = manifest.find(r"^([A-Za-z][\w -]*+):(?!:?=)")
    yield "commands", (f"make {target}" for rule in rules for target in rule.split())


def _just(manifest: Manifest) -> TopicValues:
    yield "commands", (f"just {recipe}" for recipe in manifest.find(r"^@?([A-Za-z][\w-]*+)[^:\n]*+:(?!=)"))


def _cmake(manifest: Manifest) -> TopicValues:
    yield "entry points", manifest.find(r"(?i)add_executable\(\s*([\w.-]+)")
    if manifest.find(r"(?i)^[ \t]*project\s*\("):
        yield "commands", ["cmake -B build", "cmake --build build", "ctest --test-dir build"]
    yield "dependencies", manifest.find(r"(?i)find_package\(\s*([\w.-]+)")


def _searched(*commands: str, entry_points: str = "", dependencies: str = "", development: str = "") -> _Reader:
    """A reader for a tool whose commands are always the same, and whose names a pattern each can find."""

    def reader(manifest: Manifest) -> TopicValues:
        yield "commands", commands
        yield "entry points", entry_points and manifest.find(entry_points)
        yield "dependencies", dependencies and manifest.find(dependencies)
        yield "development dependencies", development and manifest.find(development)

    return reader


_GO_MODULE = r"^(?:require)?[ \t]+([\w./~-]+)[ \t]+v\d\S*+(?!.*(?:// indirect|=>))"
_GEM = r"""dependency[ (]+["']([\w.-]+)"""
_SWIFT_PROGRAM = r'\.executableTarget\(\s*name:\s*"([\w.-]+)"'
_SWIFT_PACKAGE = r'url:\s*"[^"\n]*/([\w-]+)(?:\.git)?"'
_READERS: dict[str, _Reader] = {
    r"(?:GNU)?makefile": _make,
    r"\.?justfile": _just,
    r"pyproject\.toml": _pyproject,
    r"(?:[\w-]+-)?requirements[\w.-]*\.txt": _requirements_txt,
    r"setup\.cfg": _setup_cfg,
    r"setup\.py": _setup_py,
    r"pipfile": _pipfile,
    r"package\.json": _package_json,
    r"composer\.json": _composer,
    r"cargo\.toml": _cargo,
    r"go\.mod": _searched("go build ./...", "go test ./...", dependencies=_GO_MODULE),
    r"pom\.xml": _maven,
    r"build\.gradle(?:\.kts)?": _gradle,
    r"gemfile": _gemfile,
    r".+\.gemspec": _searched(dependencies=f"add_(?:runtime_)?{_GEM}", development=f"add_development_{_GEM}"),
    r"rakefile": _rakefile,
    r"cmakelists\.txt": _cmake,
    r".+\.[cf]sproj": _searched("dotnet build", "dotnet test", dependencies=r'<PackageReference\s+Include="([\w.-]+)"'),
    r"package\.swift": _searched("swift build", "swift test", entry_points=_SWIFT_PROGRAM, dependencies=_SWIFT_PACKAGE),
    r"mix\.exs": _searched("mix compile", "mix test", dependencies=r'\{:(\w+), +(?:"|git|path)'),
    r"dockerfile": _searched("docker build ."),
}
NAMES = re.compile("|".join(_READERS), re.IGNORECASE)
BROKEN = (ValueError, TypeError, AttributeError, RecursionError, configparser.Error, ElementTree.ParseError)
"""What `read` raises for a manifest that does not parse, or that has the wrong shape."""


def read(manifest: Manifest) -> dict[Topic, list[str]]:
    """What a manifest says, whose name is one of `NAMES`."""
    reader = next(each for name, each in _READERS.items() if re.fullmatch(name, manifest.name, re.IGNORECASE))
    found: dict[Topic, list[str]] = {}
    for topic, names in reader(manifest):
        found.setdefault(topic, []).extend(filter(None, map(str.strip, names)))
    return {topic: names for topic, names in found.items() if names}
