"""`make` in a checkout whose path has a space. pip is a stand-in here, and `make test-install` runs the real one."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
OLD_PYTHON = f"""#!/bin/sh
[ "$1" = --version ] && echo Python 3.9.2 && exit
exec "{sys.executable}" -c "import sys; sys.version_info = (3, 9, 2); exec(sys.argv[2])" "$@"
"""


def program(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


class Checkout:
    def __init__(self, path):
        self.path = path

    def make(self, *arguments, code=0, path=()):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "PYTHON"))}
        done = subprocess.run(
            ["make", "INSTALL=true", *arguments],
            cwd=self.path,
            env=inherited | {"PATH": os.pathsep.join([*map(str, path), os.environ["PATH"]])},
            capture_output=True,
            text=True,
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout + done.stderr

    def stand_in_for_pip(self):
        """An environment that `make` keeps. Installing a real pip takes seconds."""
        venv.create(folder := self.path.resolve() / ".venv", symlinks=True)
        program(folder / "bin/pip", f"#!{folder}/bin/python\n")
        (self.path / "pip.py").touch()

    def has_working_pip(self):
        said = subprocess.run([self.path / ".venv/bin/pip", "--version"], capture_output=True, text=True).stdout
        return str(self.path.resolve()) in said


@pytest.fixture
def checkout(tmp_path):
    path = tmp_path / "my projects" / "gsd journal"
    shutil.copytree(ROOT / ".ci", path / ".ci")
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy(ROOT / name, path)
    for folder in ("domain", "journal", "projections", "adapters", "engine", "entrypoints", "build/__editable__"):
        (path / folder).mkdir(parents=True)
    return Checkout(path)


@pytest.fixture
def old(tmp_path):
    return program(tmp_path / "old" / "python3", OLD_PYTHON)


def test_every_target_runs_the_environments_programs(checkout):
    checkout.stand_in_for_pip()
    checkout.make("dev")
    for tool in ("gsd", "pytest", "ruff", "mypy", "lint-imports"):
        program(checkout.path / ".venv/bin" / tool, "#!/bin/sh\necho ran in the checkout\n")
    for script in ("examples/tour.sh", "tests/install.sh"):
        program(checkout.path / script, "gsd\n")
    for script in ("benchmarks/__main__.py", "tests/soak/__main__.py"):
        program(checkout.path / script, "import os; os.system('gsd')\n")
    runs = {
        "demo": 1,
        "test": 1,
        "test-full": 1,
        "test-postgres": 1,
        "test-install": 1,
        "test-strictly": 2,
        "lint": 4,
        "bench": 1,
    }
    for target, times in (runs | {"soak": 10}).items():
        assert checkout.make(target).count("ran in the checkout") == times, target


def test_the_clients_are_installed_for_their_own_tests_alone_and_again_only_when_a_version_changes(checkout):
    checkout.stand_in_for_pip()
    checkout.make("dev")
    program(checkout.path / ".venv/bin/pytest", "#!/bin/sh\n")
    pins = program(checkout.path / "tests/clients/package.json", "{}")

    def installs(target):
        return "ran npm" in checkout.make("NPM=printf 'ran %s ' npm", target)

    assert [installs("test"), installs("test-clients"), installs("test-clients")] == [False, True, False]
    os.utime(checkout.path / ".clients/installed", (0, pins.stat().st_mtime - 1))
    assert installs("test-clients")


def test_an_old_python_is_named_and_leaves_nothing_behind(checkout, old):
    assert "needs Python 3.11 or newer, and python3 is Python 3.9.2" in checkout.make(code=2, path=[old.parent])
    assert not (checkout.path / ".venv").exists()


@pytest.mark.long
def test_an_environment_of_an_old_python_is_replaced_and_a_good_one_is_kept(checkout, old):
    for name in ("python", "python3"):
        program(checkout.path / ".venv/bin" / name, OLD_PYTHON)
    checkout.make(f"PYTHON={sys.executable}", path=[old.parent])
    assert checkout.has_working_pip()
    (checkout.path / ".venv/kept").touch()
    checkout.make(path=[old.parent])
    assert "is Python 3.9.2" in checkout.make(f"PYTHON={old}", code=2)
    assert (checkout.path / ".venv/kept").exists()


@pytest.mark.long
def test_a_checkout_that_was_moved_gets_a_new_environment(checkout):
    checkout.make()
    moved = Checkout(checkout.path.rename(checkout.path.with_name("moved here")))
    assert "-e ." in moved.make()
    assert moved.has_working_pip()


def test_a_missing_micromamba_is_named(tmp_path):
    done = subprocess.run(
        [ROOT / ".ci/newest", "tools"], cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True
    )
    assert (done.returncode, "micromamba, which is not on the PATH" in done.stderr) == (1, True)
