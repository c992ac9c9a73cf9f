"""Whether a sparse checkout keeps a project's files. Git deletes those outside it whenever it moves the checkout."""

from gsd_journal.adapters import files
from gsd_journal.adapters.git.command import Git
from gsd_journal.adapters.home import Home


def includes(home: Home) -> bool:
    if not (home.top and home.git_dir and (home.git_dir / "info" / "sparse-checkout").exists()):
        return True
    samples = [path for path in (home.gsd / ".gitattributes", home.events) if path.exists()]
    with files.temporary_folder() as folder:
        # Before git 2.41, only `git add` tells what the patterns say of a path that is not tracked yet.
        trial = Git(home.top).using(folder / "index")
        return not samples or not trial.refuses("--literal-pathspecs", "add", "-n", "-f", "--", *map(str, samples))
