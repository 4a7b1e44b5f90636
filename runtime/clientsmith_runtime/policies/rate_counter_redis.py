"""Counting requests in Redis, for any number of processes."""

from __future__ import annotations

import threading
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..base.drivers import Driver
from ..base.redis import RedisLink
from ..errors import SharedStateError
from .rate_counter import QUOTA_IS_SPENT, Admission, RateCounter, Scopes
from .rate_counter_memory import TRAVEL_SECONDS, Rate

# If a worker never reports on its request, the request counts as arriving this much later.
# A living worker renews the lease while its request waits, as for a second limiter.
LEASE_SECONDS = 60
_MICROSECONDS = 1_000_000
_NO_PAUSE = ("", 0)
_PAUSE_REASONS = (
    "",
    QUOTA_IS_SPENT,
    "Redis has lost its count of requests, so the quota is taken as spent",
)

# One sorted set holds it all, so that Redis keeps or loses it as a whole. A ticket's
# score is the time by which its request has reached the server. The other members are
# facts, with their scores negated to keep them apart. Times are microseconds.
# Workers that know no scopes obey the fact `paused`, so each pause raises that too. It
# holds for the others only beyond `scoped`, which shows that such a worker has set it.
_SCRIPT = """
local key, action, ticket = KEYS[1], ARGV[1], ARGV[2]
local known_since, lease = tonumber(ARGV[3]), tonumber(ARGV[4])
local clock = redis.call('TIME')
local now = clock[1] * 1000000 + clock[2]
local function fact(name) return -(redis.call('ZSCORE', key, name) or 0) end
local function at_least(name, value)
  if value > fact(name) then redis.call('ZADD', key, -value, name) end
  return fact(name)
end

if at_least('format', 1) > 1 then
  return redis.error_reply('ERR ' .. key .. ' was written by a newer Clientsmith')
end
local since = fact('since')
if since == 0 then since = at_least('since', now) end
local memory = fact('memory')
for i = 9, #ARGV, 2 do memory = at_least('memory', tonumber(ARGV[i + 1])) end
local paused = fact('paused') > fact('scoped') and fact('paused') or 0
for i = 5, 7, 2 do
  local ends = tonumber(ARGV[i + 1]) > 0 and now + ARGV[i + 1] or 0
  at_least('paused', ends)
  at_least('scoped', ends)
  paused = math.max(paused, at_least('paused:' .. ARGV[i], ends))
end
if action == 'pause' then
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', key, -now, -1)) do
    if name:sub(1, 7) == 'paused:' then redis.call('ZREM', key, name) end
  end
end
local was_lost = known_since > 0 and known_since ~= since
local unknown = at_least('unknown', was_lost and since + memory or 0)

if action == 'arrived' then redis.call('ZADD', key, now, ticket) end
if action == 'refund' then redis.call('ZREM', key, ticket) end
if action == 'renew' and tonumber(redis.call('ZSCORE', key, ticket) or 0) > now then
  redis.call('ZADD', key, now + lease, ticket)
end
if action ~= 'admit' or redis.call('ZSCORE', key, ticket) then return {since, 0, 0} end
if now < paused then return {since, paused - now, 1} end
if now < unknown then return {since, unknown - now, 2} end
redis.call('ZREMRANGEBYSCORE', key, 0, now - memory)
for i = 9, #ARGV, 2 do
  local oldest = redis.call('ZRANGE', key, -ARGV[i], -ARGV[i], 'WITHSCORES')[2]
  local free_at = math.min(tonumber(oldest or 0), now) + ARGV[i + 1]
  if now < free_at then return {since, free_at - now, 0} end
end
redis.call('ZADD', key, now + lease, ticket)
return {since, 0, 0}
"""


@dataclass
class _Ticket:
    name: str = field(default_factory=lambda: uuid.uuid4().hex)
    timer: threading.Timer | None = None
    has_arrived: bool = False
    has_left: threading.Event = field(default_factory=threading.Event)


class RedisRateCounter(RateCounter):
    """Keeps the times of recent requests in one sorted set, by Redis's clock."""

    def __init__(
        self, rates: Sequence[Rate], link: RedisLink, name: str, since: int = 0
    ) -> None:
        super().__init__()
        self._rates, self._link, self._name = rates, link, name
        self._key = f"clientsmith:quota:{name}"
        # This is when the count in Redis began. If it changes, Redis has lost the count.
        self._since = since

    def __reduce__(self) -> tuple[Any, ...]:
        return RedisRateCounter, (self._rates, self._link, self._name, self._since)

    @property
    def may_pause(self) -> bool:
        return True

    async def admit(self, driver: Driver, scopes: Scopes) -> Admission:
        ticket = _Ticket()
        pauses = [(scope, self._pause_left(scope, driver.now())) for scope in scopes]
        try:
            wait, pause = await driver.run_blocking(
                self._run_script, "admit", ticket.name, pauses
            )
        except SharedStateError:
            raise
        except BaseException:
            # The caller was cancelled, but Redis may have given out the ticket.
            self._record_sent(ticket)
            raise
        if wait:
            return Admission(wait=wait, pause=pause)
        threading.Thread(target=self._renew_lease, args=[ticket], daemon=True).start()
        return Admission(ticket, on_sent=partial(self._record_sent, ticket))

    async def settle(self, driver: Driver, ticket: _Ticket) -> None:
        ticket.has_left.set()
        await driver.run_blocking(self._record_arrival, ticket)
        if ticket.timer:
            ticket.timer.cancel()

    async def refund(self, driver: Driver, ticket: _Ticket) -> None:
        ticket.has_left.set()
        ticket.has_arrived = True
        with suppress(SharedStateError):
            await driver.run_blocking(self._run_script, "refund", ticket.name)

    async def pause(self, driver: Driver, scope: str, seconds: float) -> None:
        await super().pause(driver, scope, seconds)
        # If Redis cannot be told now, the next admission tells it or fails.
        with suppress(SharedStateError):
            pauses = [(scope, seconds), _NO_PAUSE]
            await driver.run_blocking(self._run_script, "pause", "", pauses)

    def _renew_lease(self, ticket: _Ticket) -> None:
        while not ticket.has_left.wait(LEASE_SECONDS / 3):
            with suppress(SharedStateError):
                self._run_script("renew", ticket.name)

    def _record_sent(self, ticket: _Ticket) -> None:
        ticket.has_left.set()
        if not ticket.timer and not ticket.has_arrived:
            ticket.timer = threading.Timer(
                TRAVEL_SECONDS, self._record_arrival, [ticket]
            )
            ticket.timer.daemon = True
            ticket.timer.start()

    def _record_arrival(self, ticket: _Ticket) -> None:
        # Raising would lose a response. If Redis is not told, the request counts longer.
        with suppress(SharedStateError):
            if not ticket.has_arrived:
                self._run_script("arrived", ticket.name)
                ticket.has_arrived = True

    def _run_script(
        self,
        action: str,
        ticket: str,
        pauses: Sequence[tuple[str, float]] = (_NO_PAUSE, _NO_PAUSE),
    ) -> tuple[float, str]:
        """Return the seconds to wait, and the reason if that is a pause.

        `pauses` has two scopes, each with the seconds that it is known here to be paused.
        """
        arguments: list[str | int] = [self._since, _to_microseconds(LEASE_SECONDS)]
        for scope, seconds in pauses:
            arguments += [scope, _to_microseconds(seconds)]
        for requests, seconds in self._rates:
            arguments += [requests, _to_microseconds(seconds)]
        self._since, wait, pause = self._link.run(
            "EVAL", _SCRIPT, 1, self._key, action, ticket, *arguments
        )
        return wait / _MICROSECONDS, _PAUSE_REASONS[pause]


def _to_microseconds(seconds: float) -> int:
    # Lua's numbers are exact only up to 2**53.
    return round(min(seconds, 1e9) * _MICROSECONDS)
