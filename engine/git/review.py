"""`git.auto_pr`: a merge asks for a review, and is over only when the pull request has brought its code in."""

from gsd_journal.adapters.git import trees
from gsd_journal.adapters.git.command import GitFailed
from gsd_journal.domain.core.errors import Refusal, Run
from gsd_journal.domain.git.step_events import Pushed
from gsd_journal.domain.git.steps import Step
from gsd_journal.engine.git import inventory, on_host, pull_requests
from gsd_journal.engine.git.inventory import Site
from gsd_journal.engine.git.results import Declined, NotPushed
from gsd_journal.engine.git.session import Session
from gsd_journal.engine.git.steps import pushing


def base_of(session: Session, site: Site, target: str) -> str:
    """The branch that the request is against. One that `--into` names outranks the preference."""
    usual = target in (inventory.target_of(session, site), session.preferences.main_branch)
    return (usual and session.preferences.pr_target_branch) or target


def is_over(session: Session, site: Site, target: str) -> bool:
    """Whether the target has all of the site's code, so that nothing is left to review."""
    git, tip, base = session.git, site.tip, base_of(session, site, target)
    if not tip or inventory.uncommitted(session, site, but_secrets=True):
        return False

    def holds(ref: str) -> bool:
        onto = git.commit_at(ref)
        return bool(onto and (git.contains(onto, tip) or trees.once_held(git, onto, tip, session.is_code)))

    fork = trees.merge_base(git, f"refs/heads/{target}", tip) if git.tip(target) else None
    if not fork:
        return False
    has_code = any(session.is_code(each.path) for each in trees.differences(git, fork, tip))
    if not has_code or holds(f"refs/heads/{target}"):
        return True
    for remote in git.ask("remote").split():
        if holds(f"refs/remotes/{remote}/{base}"):  # what depends on it would start from a branch without its code
            again = inventory.merge_command(session, site, target)
            pull = f"gsd commit && git pull --no-rebase {remote} {base} && {again}"
            cure = Run("gsd sync" if base == target and remote == session.preferences.remote else pull)
            behind = f"{site.label} is merged into {remote}/{base}, but {target} does not have it yet."
            raise Declined(f"{behind} On {target}, run: ", cure)
    return False


def propose(session: Session, step: Step, site: Site, tip: str) -> None:
    """Push the branch and open its pull request. Both are safe to repeat, so a kill between them needs no record."""
    again, base = inventory.merge_command(session, site, step.target), base_of(session, site, step.target)
    _require_still_open(session, site)
    try:
        pushing.require_remote(session, site)
        tip = pushing.commit_plans(session, site) or tip  # on a merge's record, it would pass for the landing
        pushing.send(session, site)
        address = pull_requests.open_for(session, site, base)
    except Refusal as error:
        why = f"{site.label} is not merged, as git.auto_pr asks for a pull request. "
        cure = "\nPut that right, or set git.auto_pr to false to merge without a review. Then run: "
        raise NotPushed(why, error, cure, again) from None
    session.record(Pushed(tip=tip).of(step.worktree))  # only now, since an unattended run passes over what is pushed
    session.notify(
        f"{site.label} is waiting for a review, in a pull request against {base}. {address}".rstrip()
        + "\nOnce that is merged, run: gsd sync"
    )


def _require_still_open(session: Session, site: Site) -> None:
    """A host deletes the branch of a request that is over. Pushing it again would ask for the same review anew."""
    if not (site.record and site.record.pushed):
        return
    remote, name = on_host.remote_of(session, site.branch), on_host.name_of(session, site)
    try:
        gone = not session.git.do("ls-remote", "--", remote, f"refs/heads/{name}", prompts=True)
    except GitFailed:  # the push will say why
        return
    if gone:
        raise Declined(
            f"{name} is gone from {remote}, so its pull request was merged or closed.",
            "\nIf it was merged, run: ",
            Run("gsd sync"),
            "\nIf it was changed before the merge, or closed for good, run: ",
            Run(f"gsd worktree remove {site.label} --force"),
            "\nTo ask for another review, run: ",
            Run(f"gsd worktree push {site.label} --pr"),
        )
