"""Things that run the jobs which another server has accepted."""

import psutil

from scorefold.context import Context
from scorefold.jobs.runner import Runner
from scorefold.settings import Settings
from tests.jobs.calls import QUICK, has_ended, reaches, submit, wait_for
from tests.server import Server


class _Parent:
    def __init__(self, front, pid=None):
        self._client, self._process = front.client, psutil.Process(pid)
        self._others = set(self._process.children())

    def _children(self):
        return [p for p in set(self._process.children()) - self._others if not has_ended(p)]

    def child(self):
        """The process that runs jobs, once there is one."""
        (child,) = wait_for(self._children)
        return child

    def freeze_child(self):
        """The next job then stays `running` until the test resumes or kills the process."""
        # A failure is recorded by the parent, which shows that the child is idle again.
        job = submit(self._client, "/metrics", {**QUICK, "y_pred": []})
        reaches(self._client, job, "failed")
        child = self.child()
        child.suspend()
        return child


class LocalRunner(_Parent):
    """A server's job runner in the test's own process, which saves seconds of imports."""

    def __init__(self, front, **settings):
        super().__init__(front)
        store = {"data_dir": front.data_dir, "database_url": front.database_url}
        self.context = Context(Settings(**store, drain_seconds=0.01, **settings))
        self._runner = Runner(self.context)

    def stop(self):
        self._runner.stop()
        self.context.close()


class Replica(_Parent):
    """A second server. Start it while no job is waiting."""

    def __init__(self, front, **settings):
        self.server = Server(front.data_dir.parent, database_url=front.database_url, **settings)
        super().__init__(front, self.server.process.pid)
        # It gets no requests, so its pool's process need not finish importing.
        for unused in self._others:
            unused.kill()

    def stop(self):
        self.server.stop()
