"""An agent's side of an MCP connection, without the wire."""

import json

from gsd_journal.entrypoints.mcp.connection import ClientConnection

M1 = {"milestoneId": "M001"}
S1 = M1 | {"sliceId": "S01"}
T1, T2 = S1 | {"taskId": "T01"}, S1 | {"taskId": "T02"}


class Caller:
    def __init__(self, folder):
        self.connection = ClientConnection(folder)
        self.notices = []

    def __call__(self, tool, arguments=(), /, **more):
        return self._reply(tool, dict(arguments, **more), failed=False)

    def json(self, tool, arguments=(), /, **more):
        return json.loads(self(tool, arguments, **more))

    def refused(self, tool, arguments=(), /, **more):
        return self._reply(tool, dict(arguments, **more), failed=True)

    def finish_first_slice(self):
        self("gsd_task_complete", T1)
        self("gsd_task_complete", T2)
        self("gsd_slice_complete", S1)

    def _reply(self, tool, arguments, failed):
        reply = self.connection.call(tool, arguments)
        assert reply.failed == failed and "unexpectedly" not in reply.text, reply.text
        self.notices = reply.notices
        return reply.text
