"""Every writing command with random arguments, for the tests that shake a project. Refusals are part of the game."""

from contextlib import suppress

from gsd_journal.engine import Refusal

TEXTS = ["plain", "a | b", "two\nlines", "`tick` <b>", "日本語", "ends \\", "M001: A — B/C"]


def _text(random):
    return f"{random.choice(TEXTS)} {random.randrange(1000)}"


def _pick(random, listing, fallback="X1"):
    return random.choice([item["id"] for item in listing] or [fallback])


def _type_a_rule(project, random):
    path = project.root / ".gsd/KNOWLEDGE.md"
    lines = path.read_text().split("\n")
    typed = [number for number, line in enumerate(lines) if line.startswith("- typed")]
    if typed and random.random() < 0.4:
        number = random.choice(typed)
        lines[number : number + 1] = random.choice([[], [lines[number] + " more"]])
    elif random.random() < 0.3:
        lines.insert(lines.index("## Rules"), f"Prose {random.randrange(10**6)}\n")
    else:
        lines.insert(lines.index("## Rules") + 1, f"\n- typed {random.randrange(10**6)}")
    path.write_text("\n".join(lines))
    project.status()


def _do_the_next_thing(project, random):
    work = project.next() or {"kind": None}
    match work["kind"]:
        case "execute-task":
            project.tasks.complete(work["id"], _text(random))
        case "complete-slice":
            project.slices.complete(work["id"], _text(random))
        case "run-uat":
            project.slices.uat(work["id"], "pass")
        case "reassess-roadmap":
            project.slices.reassess(work["id"], _text(random))
        case "complete-milestone":
            project.milestones.complete(work["id"], _text(random))
        case "discuss-slice" | "plan-slice":
            project.tasks.add(work["id"], _text(random))
        case "plan-milestone":
            project.slices.add(work["id"], _text(random))


def _plan(project, random):
    def tasks():
        return [{"title": _text(random)} for _ in range(random.randrange(3))]

    slices = [{"id": f"S0{n}", "title": _text(random), "tasks": tasks()} for n in range(1, random.randrange(2, 4))]
    plan = {"milestones": [{"id": f"M00{random.randrange(1, 4)}", "title": _text(random), "slices": slices}]}
    project.plan(plan, prune=random.random() < 0.3)


def actions(project, random):
    milestones, slices, tasks = project.milestones, project.slices, project.tasks

    def text():
        return _text(random)

    def one(units):
        return _pick(random, units.list())

    def level():
        return random.choice([milestones, slices, tasks])

    def on(action, *, units=None):
        units = units or level()
        return action(units, one(units))

    return {
        "milestone add": lambda: milestones.add(text(), vision=text(), criteria=[text()]),
        "slice add": lambda: slices.add(one(milestones), text(), goal=text()),
        "task add": lambda: tasks.add(one(slices), text(), files=["a.py"], id=random.choice([None, None, "T01"])),
        "plan": lambda: _plan(project, random),
        "edit": lambda: on(lambda units, name: units.edit(name, title=text())),
        "depend": lambda: on(lambda units, name: units.edit(name, depends_on=[one(units)])),
        "undepend": lambda: on(
            lambda units, name: units.edit(name, remove_depends_on=project.show(name)["depends_on"])
        ),
        "move": lambda: on(lambda units, name: project.move(name, before=one(units))),
        "move a task": lambda: project.move(one(tasks), to=random.choice([one(slices), one(slices), "quick", "inbox"])),
        "move a slice": lambda: project.move(one(slices), to=one(milestones)),
        "split": lambda: tasks.split(one(tasks), [text(), text()]),
        "remove": lambda: on(lambda units, name: units.remove(name), units=random.choice([tasks, tasks, level()])),
        "quick": lambda: tasks.quick(
            text(), priority=random.randrange(5), depends_on=random.choice([[], [one(tasks)]])
        ),
        "capture": lambda: tasks.capture(text(), origin=random.choice([None, one(level())])),
        "triage": lambda: tasks.edit(
            one(tasks),
            priority=random.randrange(5),
            labels=[text()],
            criteria=[text()],
            assignee=random.choice(["", text()]),
        ),
        "note": lambda: project.note(one(random.choice([level(), project.decisions, project.requirements])), text()),
        "complete": lambda: on(lambda units, name: units.complete(name, text())),
        "go on": lambda: [_do_the_next_thing(project, random) for _ in range(3)],
        "reopen": lambda: on(lambda units, name: units.reopen(name, reason=text(), cascade=random.random() < 0.5)),
        "skip": lambda: on(lambda units, name: units.skip(name, reason=text()), units=random.choice([slices, tasks])),
        "milestone life": lambda: getattr(milestones, random.choice(["start", "park", "unpark", "discard"]))(
            one(milestones)
        ),
        "validate": lambda: milestones.validate(one(milestones), random.choice(["pass", "needs-attention"])),
        "uat": lambda: slices.uat(one(slices), random.choice(["pass", "fail", "partial"]), text()),
        "reassess": lambda: slices.reassess(one(slices), text()),
        "task life": lambda: getattr(tasks, random.choice(["block", "unblock", "claim", "release"]))(one(tasks)),
        "park": lambda: getattr(tasks, random.choice(["park", "unpark"]))(one(tasks)),
        "ask": lambda: project.ask(one(level()), text()),
        "answer": lambda: project.answer(_pick(random, project.status()["questions"]), text()),
        "next": lambda: project.next(claim=True),
        "decision": lambda: project.decisions.add(
            text(), scope=one(slices), supersedes=random.choice([None, one(project.decisions)])
        ),
        "requirement add": lambda: project.requirements.add(text(), owner=one(slices)),
        "requirement update": lambda: project.requirements.update(
            one(project.requirements), status=random.choice(["validated", "deferred", "out-of-scope"])
        ),
        "look at": lambda: project.impact.mark(random.choice(["all", _pick(random, project.impact.list())])),
        "knowledge add": lambda: project.knowledge.add(random.choice(["rule", "pattern", "lesson"]), text()),
        "knowledge forget": lambda: project.knowledge.forget(one(project.knowledge)),
        "type a rule": lambda: _type_a_rule(project, random),
        "doc save": lambda: project.documents.save(random.choice(["context", "research"]), text() + "\n", one(level())),
        "project doc": lambda: project.documents.save(random.choice(["project", "stack"]), text() + "\n"),
        "undo": lambda: project.history.undo(),
    }


NAMES = list(actions(type("Unused", (), dict.fromkeys(("milestones", "slices", "tasks")))(), None))


def act(project, random, name=None):
    with suppress(Refusal):
        actions(project, random)[name or random.choice(NAMES)]()
