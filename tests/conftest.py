import gc
import os
import signal
import sys
from contextlib import closing, nullcontext
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import starting
import sweeps
from gsd_journal.engine import Project
from support import Repo
from team import Team
from templates import Templates

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--ref-format",
        choices=("files", "reftable"),
        default="files",
        help="how the tests' repositories store their refs; reftable needs git 2.45",
    )
    parser.addoption("--warm", action="store_true", help="fork `gsd` with its imports done, and copy each new project")
    parser.addoption("--sample", type=int, default=1, metavar="N", help="take one point in N of each sweep")


def pytest_configure(config):
    sweeps.stride = config.getoption("--sample")
    gc.set_threshold(50_000)


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than there are cores, since some tests wait more than they work."""
    return (yield) + 1


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    left_out = sweeps.left_out(items)
    config.hook.pytest_deselected(items=[item for item in items if item in left_out])
    items[:] = [item for item in items if item not in left_out]


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through every module and test


@pytest.fixture(scope="session", autouse=True)
def own_world(tmp_path_factory, pytestconfig):
    """No test sees the developer's git configuration, preferences or journal server."""
    home = tmp_path_factory.mktemp("home")
    for folder in ("hooks", "info"):  # without git's sample files, which would be copied thousands of times
        (home / "template" / folder).mkdir(parents=True)
    (home / ".gitconfig").write_text(
        "[user]\nname = tester\nemail = tester@example.invalid\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        "[init]\ndefaultBranch = main\ntemplateDir = ~/template\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("GIT_", "GSD_", "PG", "XDG_CONFIG"))]:
            patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_DEFAULT_REF_FORMAT", pytestconfig.getoption("--ref-format"))
        patch.setenv("GSD_DEBUG", "1")
        patch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        yield


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """Ctrl-C reaches what a test starts, also when the suite is a shell's background job, which ignores it."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture(scope="session", autouse=True)
def fork_server(own_world, interruptible, pytestconfig):
    with starting.warm() if pytestconfig.getoption("--warm") else nullcontext():
        yield


@pytest.fixture(scope="session", autouse=True)
def templates(own_world, tmp_path_factory, pytestconfig):
    return Templates(tmp_path_factory.mktemp("templates")) if pytestconfig.getoption("--warm") else None


@pytest.fixture(scope="module")
def browser():
    from browsing import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture
def repo(tmp_path, templates):
    """A git repository with one commit and no project."""
    return (templates.repo if templates else Repo.create)(tmp_path / "repo")


@pytest.fixture
def project(repo, templates):
    """An empty project in `repo`, through the Python API."""
    copied = templates and templates.suits(repo)
    with templates.project(repo) if copied else Project.init(repo.path, actor="tester") as project:
        yield project


@pytest.fixture
def planned(project):
    """M001 holds S01 (T01, then T02) and, after it, S02 (T03)."""
    project.plan(
        """
        milestones:
          - title: Billing
            slices:
              - title: Invoices
                tasks:
                  - {title: Add the table, files: [db/schema.sql]}
                  - {title: Save a draft, depends_on: [T01]}
              - title: Tax
                depends_on: [S01]
                tasks: [{title: Add VAT}]
        """
    )
    return project


@pytest.fixture
def team(repo, planned):
    """A bare host with that plan on its trunk."""
    with closing(Team(repo)) as team:
        yield team
