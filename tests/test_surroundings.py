"""A run really has the ref format and the strictness that it was asked for."""

import os
import subprocess
import sys
import warnings

import pytest


def test_new_repositories_and_clones_store_refs_as_asked(repo, tmp_path, pytestconfig):
    for each in (repo, repo.clone(tmp_path / "clone")):
        stored_as = each.git("config", "--local", "--default=files", "extensions.refStorage")
        assert stored_as == pytestconfig.getoption("--ref-format")


def test_a_deprecation_fails_a_test():
    with pytest.raises(DeprecationWarning):
        warnings.warn("old", DeprecationWarning, stacklevel=1)


@pytest.mark.skipif("PYTHONWARNINGS" not in os.environ, reason="`make test-newest` asks for this")
def test_a_deprecation_fails_a_program_that_a_test_starts():
    program = "import warnings; warnings.warn('old', DeprecationWarning)"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 1
