"""Following undos of undos down to the ordinary commands that they are about."""

from gsd_journal.domain.core.fold import Undoings


def origins(undoings: Undoings, command: str) -> dict[str, bool]:
    """The ordinary commands at the bottom, each with whether taking back `command` brings it back."""
    restored, reached = {command: False}, [command]
    for each in reached:
        for target in undoings.get(each, ()):
            if target not in restored:
                restored[target] = not restored[each]
                reached.append(target)
    # Only forged undos can name each other in a circle, and so have no bottom.
    return {each: restored[each] for each in reached if each not in undoings} or {command: False}


def effect(restored: dict[str, bool]) -> str:
    """What became of these commands, such as `undid 3f9a61c2` or `redid 12 commands`."""
    if len(restored) == 1:
        [(command, back)] = restored.items()
        return f"{'redid' if back else 'undid'} {command[:8]}"
    redone = sum(restored.values())
    counts = {"undid": len(restored) - redone, "redid": redone}
    return " and ".join(f"{verb} {counted(count)}" for verb, count in counts.items() if count)


def counted(commands: int) -> str:
    return f"{commands:,} command{'s' * (commands != 1)}"
