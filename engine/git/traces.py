"""Whether git's history shows a milestone's code, where its branch was merged without a journal file that says so."""

from gsd_journal.adapters.git import queries, revisions, saved_answers
from gsd_journal.domain.core.items import Milestone
from gsd_journal.engine.core.branches import delivery
from gsd_journal.engine.core.workspace import Workspace


def shows_code_of(workspace: Workspace, milestone: Milestone, head: str) -> bool:
    """The answer is kept until HEAD moves, so that a read with nothing changed starts no git."""
    dirs, completion = workspace.dirs, delivery.completion_of(workspace.journal, milestone)
    assert dirs.git_dir
    note, question = dirs.git_dir / "gsd" / "landed" / milestone.uid, [head, completion]
    if (answer := saved_answers.recall(note, question)) is None:
        answer = _named_in_a_commit(workspace, milestone) or _completed_beside_code(workspace, completion)
        saved_answers.save(note, question, answer)
    return bool(answer)


def _named_in_a_commit(workspace: Workspace, milestone: Milestone) -> bool:
    labels = {milestone.label, milestone.requested_label}
    patterns = [f"--grep=GSD-{key}: {label}" for label in labels for key in ("Unit", "Milestone", "Task")]
    return bool(queries.ask(workspace.dirs.root, "rev-list", "-1", "--fixed-strings", *patterns, "HEAD", "--"))


def _completed_beside_code(workspace: Workspace, completion: str) -> bool:
    """Whether the completion came with other files than plans, in the commit or the merge that brought it."""
    journal, root = workspace.journal, workspace.dirs.root
    for name in journal.grounds.keys_of("checkout", journal.log.positions(command=completion, last=1)):
        if commit := revisions.last_change(journal.dirs.events / name, "--first-parent"):
            options = ("-r", "-z", "--root", "--name-only", "--no-commit-id", "--diff-merges=first-parent")
            paths = (queries.ask(root, "diff-tree", *options, commit) or "").split("\0")[:-1]
            if any(".gsd/" not in path and not path.endswith("ignore") for path in paths):
                return True
    return False
