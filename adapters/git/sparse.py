"""Whether a sparse checkout keeps a project's files. Git deletes those outside it whenever it moves the checkout."""

from gsd_journal.adapters.disk import files
from gsd_journal.adapters.disk.project_dirs import ProjectDirs
from gsd_journal.adapters.git.command import Git


def includes(dirs: ProjectDirs) -> bool:
    if not (dirs.top and dirs.git_dir and (dirs.git_dir / "info" / "sparse-checkout").exists()):
        return True
    samples = [path for path in (dirs.gsd / ".gitattributes", dirs.events) if path.exists()]
    with files.temporary_folder() as folder:
        # Before git 2.41, only `git add` tells what the patterns say of a path that is not tracked yet.
        trial = Git(dirs.top).using(folder / "index")
        return not samples or not trial.refuses("--literal-pathspecs", "add", "-n", "-f", "--", *map(str, samples))
