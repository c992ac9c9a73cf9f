"""A journal in memory, for testing rules: given events, when a command, then events."""

from itertools import count

from gsd_journal.adapters.input.plan_file import parse
from gsd_journal.domain.core.event import Context
from gsd_journal.domain.core.items import Item
from gsd_journal.domain.core.state import address, find
from gsd_journal.domain.plan import whole_plan
from gsd_journal.journal.store.appending import Command
from gsd_journal.journal.store.database import Database
from gsd_journal.journal.store.event_log import Log
from gsd_journal.journal.views.current import Views


class World:
    def __init__(self, plan=None):
        self.database = Database(":memory:")
        self.state = Views(self.database)
        self.log = Log(self.database)
        self.log.recorder.create_table()
        self.database.execute("CREATE TABLE unsent (position)")
        self.state.reset()
        self.actor, self.now, self.notices, self.uids = "one", "2026-01-01T12:00:00.000Z", [], count(1)
        if plan:
            self.plan(plan)

    def __getitem__(self, name):
        return find(self.state, Item, name)

    def plan(self, text, **options):
        return self.when(whole_plan.apply, parse(f"milestones: {text}", "plan"), **options)

    def when(self, decide, *arguments, **options):
        """Run a decider, and give its events as "type address"."""
        with self.database.transaction():
            command = Command(self.state, self.log, "world", self.actor, self.now)
            context = Context(self.state, self.actor, self.now, lambda: f"u{next(self.uids)}", self.notices.append)
            for new in decide(context, *arguments, **options):
                command.append(new)
            command.finish()
        return [f"{each.type} {address(self.state, self.state.remembered(each.item))}" for each, _ in command.events]
