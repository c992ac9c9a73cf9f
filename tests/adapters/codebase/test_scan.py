import pytest

from gsd_journal.adapters.codebase.scan import survey
from support import Repo

POM = """<project xmlns="urn:pom"><dependencies>
<dependency><artifactId>guava</artifactId></dependency>
</dependencies><properties><mainClass>shop.Main</mainClass></properties></project>"""
MANIFESTS = {
    "pyproject.toml": (
        '[project]\ndependencies = ["click>=8"]\nscripts = {shop = "shop:main"}\n[tool.pytest]',
        (["shop = shop:main"], ["pip install -e .", "pytest"], ["click"]),
    ),
    "requirements.txt": (
        "# web\nflask[async]==3\n-r more.txt\ngit+https://me:secret@example.invalid/x\nlib @ https://me:secret@x",
        ([], ["pip install -r requirements.txt"], ["flask", "lib"]),
    ),
    "setup.py": (
        "setup(install_requires=['a[b]>1', 'c'], entry_points={'console_scripts': ['go=shop:go']})",
        (["go=shop:go"], ["pip install -e ."], ["a", "c"]),
    ),
    "setup.cfg": ("[options]\ninstall_requires =\n  attrs>1", ([], [], ["attrs"])),
    "Pipfile": ('[packages]\nflask = "*"', ([], ["pipenv install"], ["flask"])),
    "package.json": (
        '{"bin": {"shop": "cli.js"}, "scripts": {"test": "x", "build": "y"}, "dependencies": {"react": "1"}}',
        (["shop = cli.js"], ["npm install", "npm test", "npm run build"], ["react"]),
    ),
    "composer.json": ('{"require": {"slim/slim": "4"}}', ([], ["composer install"], ["slim/slim"])),
    "Cargo.toml": (
        '[[bin]]\nname = "shop"\n[dependencies]\nserde = "1"',
        (["shop"], ["cargo build", "cargo test"], ["serde"]),
    ),
    "go.mod": (
        "go 1.22\nrequire a.invalid/one v1.0.0\nrequire (\n\ta.invalid/two v2.1.0\n\tb/c v1.0.0 // indirect\n)",
        ([], ["go build ./...", "go test ./..."], ["a.invalid/one", "a.invalid/two"]),
    ),
    "pom.xml": (POM, (["shop.Main"], ["mvn package", "mvn test"], ["guava"])),
    "build.gradle.kts": (
        'implementation("io.ktor:ktor-server:2")\nmainClass.set("shop.MainKt")',
        (["shop.MainKt"], ["gradle build", "gradle test"], ["ktor-server"]),
    ),
    "Gemfile": ("gem 'rails'\n# gem 'old'", ([], ["bundle install"], ["rails"])),
    "shop.gemspec": ("s.add_dependency 'rack'", ([], [], ["rack"])),
    "Rakefile": ("task :spec do\nend\ntask default: :spec", ([], ["rake", "rake spec"], [])),
    "Makefile": (
        "CC := cc\n.PHONY: test\ntest lint: all\n\techo a: b\n%.o: %.c",
        ([], ["make test", "make lint"], []),
    ),
    "justfile": ("port := '80'\nserve host:\n  run", ([], ["just serve"], [])),
    "CMakeLists.txt": ("add_executable(shop a.c)\nfind_package(ZLIB)", (["shop"], [], ["ZLIB"])),
    "Shop.csproj": ('<PackageReference Include="Dapper" />', ([], ["dotnet build", "dotnet test"], ["Dapper"])),
    "Package.swift": ('.package(url: "x/vapor.git")', ([], ["swift build", "swift test"], ["vapor"])),
    "mix.exs": ('[{:plug, "~> 1.0"}]', ([], ["mix compile", "mix test"], ["plug"])),
}


def surveyed(folder, files):
    notices = []
    for name, content in files.items():
        Repo(folder).write(name, content)
    return survey(folder, notices.append), notices


def names(facts):
    return [name for fact in facts for name in fact.names]


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_gives_entry_points_commands_and_dependencies_however_it_was_saved(tmp_path, name):
    text, expected = MANIFESTS[name]
    found, notices = surveyed(tmp_path, {name: text.replace("\n", "\r\n").encode("utf-8-sig")})
    assert (names(found.entry_points), names(found.commands), names(found.dependencies)) == expected
    assert notices == []


@pytest.mark.parametrize("text", [b"\xff\xfe", b"[" * 100_000, b'{"dependencies": 3}', b'{"main": {}}', b""], ids=len)
def test_a_manifest_of_the_wrong_shape_is_named_and_left_out(tmp_path, text):
    found, notices = surveyed(tmp_path, {"package.json": text, "Makefile": "test:"})
    assert names(found.commands) == ["make test"]
    assert "package.json" in notices[0]


def test_a_link_that_leads_out_of_the_checkout_is_not_read(repo, tmp_path):
    (tmp_path / "elsewhere").write_text("private")
    (repo.path / "requirements.txt").symlink_to(tmp_path / "elsewhere")
    repo.commit()
    assert surveyed(repo.path, {})[0].dependencies == []


def test_conventions_and_the_package_manager_come_from_file_names(tmp_path):
    files = dict.fromkeys(("pnpm-lock.yaml", "AGENTS.md", "web/src/main.ts", "web/src/cart.test.ts"), "")
    found, _ = surveyed(tmp_path, files | {"web/package.json": "{}", "vendor/x/Makefile": "theirs:"})
    assert names(found.commands) == ["pnpm install"]
    assert names(found.entry_points) == ["web/src/main.ts"]
    assert names(found.conventions) == ["TypeScript", "web/", "*.test.ts", "AGENTS.md"]
