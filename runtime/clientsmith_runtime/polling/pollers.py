"""`Poller` and `AsyncPoller`, which `client.poll` returns."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any, Generic, Literal, Self, cast

from ..base.drivers import run
from ..calls.session import Session
from ..messages.response import AnyResponse
from ..operations import AnyCall, JobResult
from .errors import JobFailedError
from .job import Job
from .rules import Polling


class _Poller(Generic[JobResult]):
    def __init__(
        self, session: Session, call: AnyCall, rules: Polling | None, package: str
    ) -> None:
        self._job = Job(session, call, rules, package)

    def resume(self, checkpoint: str | None) -> Self:
        """Wait for the job of a checkpoint, and start none. With None, start one as usual.

        Raises:
            PollingError: The checkpoint is damaged, or is for another call.
        """
        if checkpoint is not None:
            self._job.resume(checkpoint)
        return self

    def _started_job(self) -> Job:
        return self._job

    @property
    def checkpoint(self) -> str:
        """A string for `resume`. It holds no credentials, and works in another process."""
        return self._started_job().checkpoint()

    @property
    def status(self) -> Literal["unknown", "running", "succeeded", "failed"]:
        """What the latest response has said. It is unknown until the job has begun."""
        job = self._started_job()
        if isinstance(job.failure, JobFailedError):
            return "failed"
        return "succeeded" if job.ending else "running" if job.position else "unknown"

    @property
    def response(self) -> AnyResponse | None:
        """The latest response, in which the server may tell of its progress."""
        return self._job.response

    @property
    def result_path(self) -> str:
        """After `result`, where the result is in `response`. "$" is the whole body."""
        return self._job.ending.path if self._job.ending else "$"


class Poller(_Poller[JobResult]):
    """A long job. Its call is sent once, at the first use of anything but `resume`.

    report = client.poll(start_export(body=query)).result(timeout=600)
    """

    def _started_job(self) -> Job:
        if not self._job.failure:
            self.start()
        return self._job

    def start(self) -> Self:
        """Start the job, unless it has been started or resumed, and return at once."""
        run(self._job.start())
        return self

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for at most `timeout` seconds, and return whether the job has ended."""
        return run(self._job.wait(timeout))

    def result(self, timeout: float | None = None) -> JobResult:
        """Wait for the job, and return its result. After an error, call it again.

        Raises:
            JobFailedError: The job has failed. The error has the server's reason.
            JobTimeoutError: It has not ended after `timeout` seconds.
            PollingError: The server's responses do not show how to follow it.
        """
        return cast("JobResult", run(self._job.result(timeout)))


class AsyncPoller(_Poller[JobResult]):
    """`Poller` for asyncio. Awaiting it starts the job, as `wait` and `result` do."""

    async def start(self) -> Self:
        """Start the job, unless it has been started or resumed, and return at once."""
        await self._job.start()
        return self

    def __await__(self) -> Generator[Any, None, Self]:
        return self.start().__await__()

    async def wait(self, timeout: float | None = None) -> bool:
        """Wait for at most `timeout` seconds, and return whether the job has ended."""
        return await self._job.wait(timeout)

    async def result(self, timeout: float | None = None) -> JobResult:
        """Wait for the job, and return its result. It raises as `Poller.result` does."""
        return cast("JobResult", await self._job.result(timeout))
