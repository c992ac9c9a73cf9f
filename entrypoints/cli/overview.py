"""The commands as `gsd --help` lists them: by job, with the everyday ones first."""

JOBS = {
    "Everyday": "status web next quick capture inbox task note show search digest undo",
    "Start a project": "init migrate setup",
    "Plan and record": "plan milestone slice move decision requirement knowledge doc import watch",
    "Work with agents": "auto run check context prime ask answer discuss output parallel manager mcp codebase",
    "Share through git": "commit sync worktree adopt trunk journal",
    "Look back": "log diff why impact report export",
    "Keep it whole": "doctor audit redact replay recover completion",
}
