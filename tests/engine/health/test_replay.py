import shutil
import tempfile
from pathlib import Path
from random import Random

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from actions import NAMES, act
from gsd_journal.engine import Project
from support import Repo
from sweeps import examples


class AnyCommands(RuleBasedStateMachine):
    """Whatever is done, the events alone give back the same state and the same bytes."""

    project = None

    @initialize(layout=st.sampled_from(["documented", "nested"]), seed=st.integers(0, 999))
    def begin(self, layout, seed):
        self.folder = Repo(Path(tempfile.mkdtemp()))
        self.project, self.random = Project.init(self.folder.path, layout=layout, actor="tester"), Random(seed)
        act(self.project, self.random, "plan")

    @rule(names=st.lists(st.sampled_from(NAMES), min_size=3, max_size=6))
    def commands(self, names):
        for name in names:
            act(self.project, self.random, name)

    @rule(database=st.booleans())
    def lose_everything_and_replay(self, database):
        self.project.decisions.add("An ordinary write, so that claims have travelled")
        state, documents = self.project.export(), self.folder.documents()
        assert [finding for finding in self.project.doctor() if finding.fault] == []
        for name in documents:
            (self.folder.path / ".gsd" / name).unlink()
        if database:
            self.project.close()
            self.folder.lose_database()
        self.project.replay()
        assert self.project.export() == state
        assert self.folder.documents() == documents
        assert self.folder.quarantined() == []

    def teardown(self):
        if self.project:
            self.lose_everything_and_replay(database=True)
            self.project.close()
            shutil.rmtree(self.folder.path)


TestAnyCommands = AnyCommands.TestCase
TestAnyCommands.settings = settings(max_examples=examples(20), stateful_step_count=14)
