"""What `gsd setup` gives a client to read: its standing instructions, the `/gsd` command, and opencode's plugin."""

import json
import shlex

_PURPOSE = "Work on this project's gsd plan: next, plan, quick, worktree or parallel."
_INSTRUCTIONS = """\
## Plan and record with gsd

This project's milestones, slices and tasks are kept by `gsd`. Use the `gsd_` tools, or the command (`gsd --help`).

- If this session has no "gsd: this project" briefing, as after compaction, run `gsd prime`.
- Read `gsd context UNIT` before you work on a unit, and follow its Rules.
- Finish a task with `gsd task complete UNIT --check --summary "TEXT"`. It is not done until that succeeds.
  Leave its checks as they are.
- For a small job beside the plan: `gsd quick "TITLE"`. For what you notice and leave for later: `gsd capture "TEXT"`.
- If only a person can decide something and nobody is there: `gsd ask UNIT "QUESTION"`.
- The documents in `.gsd/` are generated. Change them through gsd.
"""
_COMMAND = """\
Do what the first word of the request names. With no request, run `gsd status`, and say where the project stands.

- **next**: Take work with `gsd_next` and claim, and read `gsd context UNIT`. Do that one piece of work, and record it
  with the tool that `gsd_next` names. Put right what a task's checks find, and leave the checks as they are. Without
  the tools, it is `gsd next --claim`, and for a task `gsd task complete UNIT --check --summary "TEXT"`. If an earlier
  session left a claim, ask the user whether to go on with that.
- **plan** GOAL: Read `gsd context PROJECT`, and ask the user what is unclear. Record a milestone whose slices can each
  be demonstrated (`gsd_plan_milestone`), and then the first slice's tasks (`gsd_plan_slice`), each with its files and a
  command that verifies it. Change no code.
- **quick** WHAT: A small job that needs no planning. Record it with `gsd quick "TITLE" --verify "CMD"`, which gives
  an id such as Q001. Do it, and finish with `gsd task complete UNIT --check --summary "TEXT"`.
- **worktree** NAME: `gsd worktree add NAME` prints a folder. Work there, and give it to the tools as `projectDir`.
  `gsd worktree list` shows them all. Once the user agrees, land it with `gsd worktree merge NAME`.
- **parallel**: Show `gsd parallel status`. Workers cost money, so ask before `gsd parallel start --yes`, which needs
  `parallel.enabled` in `.gsd/PREFERENCES.md`. `gsd parallel merge` lands what they have finished.
"""
_PLUGIN = """\
// Gives each session the output of `gsd prime`, and gives it afresh after compaction.
import { execFile } from "node:child_process";

export const Gsd = async ({ directory }) => {
  const briefings = new Map();
  const prime = () =>
    new Promise((resolve) => {
      const options = { cwd: directory, timeout: 60000 };
      execFile(PROGRAM, ["prime", "--hook", "opencode"], options, (error, text) => resolve(error ? "" : text));
    });
  return {
    event: async ({ event }) => {
      if (event.type === "session.compacted") briefings.delete(event.properties.sessionID);
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (!briefings.has(sessionID)) briefings.set(sessionID, prime());
      const text = await briefings.get(sessionID);
      if (text) system.push(text);
    },
  };
};
"""


def other_name(program: str) -> str:
    """A paragraph for where `gsd` is not on the PATH, or is GSD Pi's."""
    return "" if program == "gsd" else f"\nType `{shlex.quote(program)}` wherever a command is given as `gsd`.\n"


def instructions(program: str) -> str:
    return _INSTRUCTIONS + other_name(program)


def skill(program: str) -> str:
    """Clients add what the user typed after its name."""
    return f"---\nname: gsd\ndescription: {json.dumps(_PURPOSE)}\n---\n\n{_COMMAND}{other_name(program)}"


def opencode_command(program: str) -> str:
    return f"---\ndescription: {json.dumps(_PURPOSE)}\n---\n\n{_COMMAND}{other_name(program)}\nRequest: $ARGUMENTS\n"


def gemini_command(program: str) -> str:
    prompt = f"{_COMMAND}{other_name(program)}\nRequest: {{{{args}}}}\n"
    return f"description = {json.dumps(_PURPOSE)}\nprompt = '''\n{prompt}'''\n"


def opencode_plugin(program: str) -> str:
    return _PLUGIN.replace("PROGRAM", json.dumps(program))
