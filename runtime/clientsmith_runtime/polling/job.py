"""One job, from the request that starts it to its result."""

from __future__ import annotations

import math
import warnings
from dataclasses import replace
from typing import Any

from ..base.checks import check_number
from ..base.urls import path_of
from ..calls.exchange import Exchange
from ..calls.server_links import secrets_of
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.drift import user_stacklevel
from ..messages.response import AnyResponse, ApiError, describe, result_in, validate
from ..operations import AnyCall, Call, content_of
from ..policies.retry_after import requested_delay
from ..schema.json_data import MISSING, find, model_items, split_path
from ..schema.model import Model
from ..wire.text import field_shapes
from .conventions import (
    Ending,
    cannot_follow,
    data_of,
    find_doubt,
    job_failure,
    judge,
    recognize,
)
from .errors import JobFailedError, JobTimeoutError, PollingError, PollingWarning
from .positions import Position, load_position
from .requests import UNTYPED, JobRequests
from .rules import Fetch, Polling

_FIRST_DELAY, _LONGEST_DELAY, _GROWTH = 0.5, 30, 1.5
# Whatever a server's Retry-After says, it is neither flooded nor forgotten.
_LEAST_DELAY, _MOST_DELAY = 0.05, 3600
_REFUSALS = (400, 409, 422)


class Job:
    """The state that `Poller` and `AsyncPoller` share. It starts its call at most once."""

    position: Position | None = None
    """None until the job has been started or resumed."""
    response: AnyResponse | None = None
    ending: Ending | None = None
    failure: Exception | None = None
    """Why the job has failed, or why its start has."""

    def __init__(
        self, session: Session, call: AnyCall, rules: Polling | None, package: str
    ) -> None:
        if not (isinstance(call, Call) and isinstance(rules, Polling | None)):
            raise ConfigError(
                "poll takes a Call, from an endpoint that is imported from its module, and"
                " optionally a polling.Polling"
            )
        self._session, self._driver = session, session.driver
        self._rules = rules = rules or call.operation.polling or Polling()
        self._requests = JobRequests(session, call, package)
        self._delay, self._due = _FIRST_DELAY, -math.inf
        self._result: Any = MISSING
        self._has_warned = False
        # A mistake in the rules must show before the job is started.
        values: dict[str, Any] = {}
        for fetch in (rules, rules.result):
            if isinstance(fetch, Fetch) and fetch.operation:
                values |= dict.fromkeys(fetch.arguments)
                self._requests.build_call(fetch, values)

    def resume(self, checkpoint: str) -> None:
        """Take up a job that was started elsewhere."""
        if self.position or self.failure:
            raise ConfigError("resume a poller before it starts its own job")
        position = load_position(checkpoint, self._requests.subject_digest())
        if (position.convention == "rules") != bool(self._rules.done):
            raise PollingError("this checkpoint was made with other rules for polling")
        self.position = position

    def checkpoint(self) -> str:
        """Return the text for `resume`."""
        if not self.position:
            raise self.failure or ConfigError("await the poller, which starts its job")
        return self.position.dump(self._requests.subject_digest())

    async def start(self) -> None:
        """Send the call, unless that has been tried before."""
        if self.position:
            return
        if self.failure:
            raise self.failure
        exchange = Exchange(self._session, self._requests.call)
        # This error stays if the request is cancelled, since the server may have acted.
        self.failure = PollingError(
            f"{exchange.call.name}: the request that starts the job was cancelled, or"
            " another task is sending it; it is not sent again"
        )
        try:
            response = await self._send(exchange)
            self.position = self._store(self._locate(exchange, response), exchange)
        except Exception as error:
            self.failure = error
            raise
        self.failure = None
        if self.position.convention in ("finished", "resource", "operation"):
            self._judge(exchange, response)

    def _locate(self, exchange: Exchange, response: AnyResponse) -> Position:
        rules, requests = self._rules, self._requests
        if not rules.done:
            return recognize(response, exchange.original.method, rules)
        if rules.operation:
            return Position("rules", None, requests.read_arguments(rules, response))
        source = rules.url or "header:Location"
        return Position("rules", str(requests.read(source, response)))

    def _store(self, position: Position, exchange: Exchange) -> Position:
        """Return a position with its URLs resolved, and without secrets."""
        url, result_url = (
            self._resolve(each, exchange)
            for each in (position.url, position.result_url)
        )
        return replace(position, url=url, result_url=result_url)

    def _resolve(self, url: str | None, exchange: Exchange) -> str | None:
        links = self._requests.links
        assert self.response
        return url and links.to_store(
            links.resolve(url, exchange, self.response),
            secrets_of(exchange) | self._requests.keys,
        )

    async def _send(self, exchange: Exchange) -> AnyResponse:
        response = self.response = await exchange.success()
        delay = requested_delay(response.headers)
        if delay is None:
            delay = (
                self._delay if self._rules.interval is None else self._rules.interval
            )
            self._delay = min(self._delay * _GROWTH, _LONGEST_DELAY)
        self._due = self._driver.now() + min(max(delay, _LEAST_DELAY), _MOST_DELAY)
        return response

    async def wait(self, timeout: float | None) -> bool:
        """Ask for the status whenever that is due. Return whether the job has ended."""
        if timeout is not None:
            check_number("timeout", timeout)
        driver = self._driver
        ends_at = driver.now() + (math.inf if timeout is None else timeout)
        await self.start()
        while not (self.ending or self.failure):
            if (delay := min(self._due, ends_at) - driver.now()) > 0:
                await driver.sleep(delay)
            if self._due > ends_at:
                return False
            exchange = self._status_exchange()
            try:
                self._judge(exchange, await self._send(exchange))
            except ApiError as error:
                # A Location gives the response that the call itself would have had.
                assert self.position
                is_answer = self.position.convention in ("location", "status page")
                if not (is_answer and error.status in _REFUSALS):
                    raise
                self.response, self.failure = error.response, job_failure(
                    error.response
                )
        return True

    def _status_exchange(self) -> Exchange:
        position, requests = self.position, self._requests
        assert position
        if position.url is None:
            return requests.send(requests.build_call(self._rules, position.arguments))
        declared = {
            "monitor": UNTYPED,
            "rules": UNTYPED,
            "operation": requests.successes,
        }
        return requests.get(
            position.url, declared.get(position.convention, requests.results)
        )

    def _judge(self, exchange: Exchange, response: AnyResponse) -> None:
        before = self.position
        assert before
        urls = response.url, exchange.attempted.url
        was_redirected = len({path_of(url).rstrip("/") for url in urls}) > 1
        try:
            verdict = judge(response, before, self._rules, was_redirected)
        except JobFailedError as error:
            self.failure = error
            return
        if isinstance(verdict, Ending):
            earlier = before.result_url if verdict.is_elsewhere else None
            url = self._resolve(verdict.url, exchange) or earlier
            self.ending = verdict._replace(url=url)
        elif verdict.url != before.url:
            self.position = self._store(verdict, exchange)
        else:
            self.position = verdict
        self._last = exchange
        # After a redirect, a status that ends the wait is the result's own.
        is_result = was_redirected and isinstance(verdict, Ending)
        doubt = "" if is_result else find_doubt(response, verdict, self._rules)
        if doubt and not self._has_warned:
            self._has_warned = True
            message = describe(response, f"{doubt}; `polling` settles what it means")
            warnings.warn(message, PollingWarning, user_stacklevel())

    async def result(self, timeout: float | None) -> Any:
        """Wait for the job, and return its result or raise its failure."""
        if not await self.wait(timeout):
            assert self.response and self.position
            problem = f"the job has not ended after {timeout:g} s"
            raise JobTimeoutError(describe(self.response, problem))
        if self.failure:
            raise self.failure
        if self._result is MISSING:
            self._result = await self._fetch_result()
        return self._result

    async def _fetch_result(self) -> Any:
        ending, position, requests = self.ending, self.position, self._requests
        response, fetch = self.response, self._rules.result
        assert ending and position and response
        exchange = None
        if isinstance(fetch, Fetch) and fetch.operation:
            values = position.arguments | requests.read_arguments(fetch, response)
            exchange = requests.send(requests.build_call(fetch, values))
        elif isinstance(fetch, Fetch):
            url = self._resolve(
                str(requests.read(str(fetch.url), response)), self._last
            )
            exchange = requests.get(str(url), UNTYPED)
        elif ending.url is not None:
            exchange = requests.get(ending.url, requests.results)
        if exchange:
            response = await exchange.success()
            if response.status == 202:
                raise cannot_follow(
                    response, "the job is done, but its result is not ready"
                )
            result, self.response = result_in(response), response
            return result
        if position.convention == "monitor":
            return self._read_monitor(response)
        result = _find_in_models(result_in(response), ending.path)
        if result is MISSING and position.convention == "rules":
            raise cannot_follow(response, f"the job has no result at {ending.path}")
        # An operation whose response is empty may leave it out.
        return {} if result is MISSING else result

    def _read_monitor(self, response: AnyResponse) -> Any:
        """Return the result that a status monitor holds, as the declared type."""
        requests, data = self._requests, data_of(response)
        if requests.call.operation.method == "DELETE":
            return None
        declared = content_of(next(iter(requests.results.values()), None))
        shape = next(iter(declared.values()))
        if "" in declared:
            return data
        if (
            "result" in data
            and field_shapes(shape)
            and "result" not in field_shapes(shape)
        ):
            data, self.ending = data["result"], Ending("result")
        return validate(response, data, shape)


def _find_in_models(value: Any, path: str) -> Any:
    """Return the typed value at a path of wire names, or MISSING."""
    for key in split_path(path):
        value = find(model_items(value) if isinstance(value, Model) else value, [key])
    return value
