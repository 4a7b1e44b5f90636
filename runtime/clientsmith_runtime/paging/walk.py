"""The loop that goes from page to page, for sync and async clients alike."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from ..base.drivers import invoke
from ..calls.exchange import Exchange
from ..calls.server_links import secrets_of
from ..calls.session import Session
from ..errors import ConfigError, DriftError, PaginationError, PaginationWarning
from ..messages.drift import user_stacklevel
from ..messages.request import Request
from ..messages.response import AnyResponse, ApiError, decode_models
from ..schema.json_data import KeyPath
from ..schema.shapes import ValidationContext
from . import audit, endings
from .checkpoints import Checkpoint, Position, load_checkpoint
from .draft import Draft
from .filters import Filters
from .page import Page, Plan
from .paths import steps_of
from .progress import Progress
from .protocol import Next, Style, is_same_request
from .requests import PageRequests
from .rows import NamedPaginationError, RowReader, build_sound_items, read_body
from .rules import Rules
from .styles import Auto, looks_full, reverse_style, whole_number

if TYPE_CHECKING:
    from .prefetching import Prefetched, Prefetcher


class Walk:
    """Fetches the pages of one call in turn.

    A page that fails leaves `position` as it was, so the page can be asked for again.
    """

    def __init__(self, session: Session, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self._requests = PageRequests(session, plan.call)
        self._subject = self._requests.subject_digest()
        self.rules = Rules(plan.style, self._requests, is_reversed=plan.is_reversed)
        self.position = self._start_or_resume()
        self._resume_at = self.position
        # `Auto` stays until a response has rows, as an empty list proves nothing.
        self._unsettled = self.rules if isinstance(self.rules.style, Auto) else None
        self._reader = RowReader(isinstance(plan.style, Auto))
        self._progress = Progress(self.position, isinstance(plan.style, Auto))
        self._filters = Filters(self._requests.filters)
        self._latest: Draft | None = None
        self._secrets: set[str] = set()
        self._warned: set[str] = set()
        self._item_count = self._request_count = 0
        self._total: int | None = None
        self._total_path: KeyPath | None = None
        self._may_have_lost_a_page = plan.checkpoint is not None
        self._prefetcher: Prefetcher | None = None
        if plan.prefetch:
            from . import prefetching

            self._prefetcher = prefetching.Prefetcher(session.driver, plan.prefetch)

    def _start_or_resume(self) -> Position:
        plan = self._plan
        if plan.checkpoint is None:
            return self.rules.start()
        from .resuming import rules_to_resume

        checkpoint = load_checkpoint(plan.checkpoint, self._subject)
        self.rules = rules_to_resume(checkpoint, plan, self.rules, self._requests)
        return checkpoint.position

    def first_request(self) -> Request:
        """Return the unsigned request for the first page, without sending it."""
        return self._create_exchange(self.position.request or Next()).original

    def reversed_style(self) -> Style:
        """Return the style that goes to the previous pages, or raise ConfigError."""
        style = self.rules.built_in
        if style is None:
            raise ConfigError("only the built-in styles go backwards")
        backwards = style if self.rules.is_backwards else reverse_style(style)
        if backwards is None:
            raise ConfigError("this pagination has no pointer to the previous page")
        return backwards

    def checkpoint(self, unread: int = 0) -> str:
        """Return a checkpoint that resumes with the latest page's last `unread` items."""
        position, rules = self._resume_at, self._unsettled or self.rules
        if unread and self._latest:
            position = self._latest.position_at(self._latest.row_indexes[-unread])
        request = self._requests.without_secrets(position.request, self._secrets)
        position = replace(position, request=request)
        return Checkpoint(position, self._subject, rules.digest, rules.data).dump()

    async def next_page(self) -> Page[Any] | None:
        """Return the next page, or None at the end or at a limit."""
        plan = self._plan
        while (
            self.position.request
            and self._item_count != plan.items
            and self._request_count != plan.requests
        ):
            try:
                if self._latest and (pending := self._latest.error):
                    # It is raised once, so that reading again asks for the page again.
                    self._latest.error = None
                    raise pending
                self._progress.raise_if_idle()
                if page := await self._read_page(self.position.request):
                    return page
            except BaseException as error:
                self._may_have_lost_a_page = True
                if self._prefetcher:
                    self._prefetcher.discard()
                if isinstance(error, NamedPaginationError):
                    raise PaginationError(str(error)) from None
                if isinstance(error, PaginationError):
                    raise PaginationError(f"{plan.call.name}: {error}") from None
                raise
        if self._prefetcher:
            await self._prefetcher.finish()
        return None

    async def _read_page(self, request: Next) -> Page[Any] | None:
        """Make one request. Return None if it only repeated rows that were delivered."""
        early = None
        if self._prefetcher:
            read = partial(self._draft, request, rules=self.rules)
            early = await self._prefetcher.take(request, read)
        exchange = early.exchange if early else self._create_exchange(request)
        try:
            draft = await self._fetch(request, exchange, early)
            self._read_total(draft)
            self._progress.skip_known_rows(draft)
        except endings.NoPage as end:
            return self._finish(end)
        await self._build_items(draft)
        after = self._find_next(draft, exchange)
        if self._unsettled and not (after.request or draft.error):
            await self._check_only_page(draft)
        self._warn(self._audit(draft, after))
        self._look_ahead(draft, after)
        # Any step above may raise, even a warning, so the position moves only now.
        self._advance(draft, after)
        is_last = self.position.request is None
        is_found_again = bool(draft.before.marks) and not draft.items
        self._request_count += not is_found_again
        if (is_found_again or draft.is_first_again) and not (draft.items or is_last):
            return None
        return Page(
            draft.items, is_last, self.checkpoint(), draft.response, self._total
        )

    def _look_ahead(self, draft: Draft, after: Position) -> None:
        """Prefetch the pages after this one, as far as the limits can need them."""
        if not self._prefetcher:
            return
        plan, room = self._plan, self._plan.prefetch
        if plan.requests is not None:
            room = min(room, plan.requests - self._request_count - 1)
        if plan.items is not None:
            missing = plan.items - self._item_count - len(draft.items)
            room = min(room, math.ceil(missing / (after.longest or 1)))
        create_exchange = partial(self._create_exchange, is_ahead=True)
        self._prefetcher.look_ahead(draft, after, room, create_exchange)

    def _create_exchange(self, request: Next, is_ahead: bool = False) -> Exchange:
        rules = self.rules
        if rules.is_counting:
            request = self._requests.match_body_types(request)
        is_first = self.position.pages == 0 and not is_ahead
        return self._requests.create_exchange(
            request, rules.parameters, is_first, rules.companions
        )

    async def _fetch(
        self, request: Next, exchange: Exchange, early: Prefetched | None
    ) -> Draft:
        """Send a request, unless it was prefetched, and find the rows in its response."""
        try:
            response = early.outcome if early else await exchange.success()
            if isinstance(response, Exception):
                raise response
        except ApiError as error:
            if endings.is_ended_by(error.response, self.position, self.rules):
                raise endings.NoPage(error.response) from None
            if advice := endings.advice_on(error.status, self.position, self.rules):
                error.args = (f"{error} {advice}",)
            raise
        self._secrets |= secrets_of(exchange)
        self._may_have_lost_a_page |= exchange.may_have_lost_a_response
        if early and early.draft:
            return early.draft
        try:
            if self._unsettled:
                self.rules = self._settle(request, response)
            return self._draft(request, response, self.rules)
        except PaginationError:
            if endings.is_ended_by(response, self.position, self.rules):
                raise endings.NoPage(response) from None
            self._request_count += 1
            raise

    def _draft(self, request: Next, response: AnyResponse, rules: Rules) -> Draft:
        # A draft that referred to the walk would keep an abandoned pager prefetching.
        reader = self._reader
        rows, shape = reader.read(response, rules)
        return Draft(
            rules,
            self.position,
            request,
            response,
            rules.identify(rows),
            shape,
            lambda: reader.read_plain(response, rules)[0],
        )

    def _settle(self, request: Next, response: AnyResponse) -> Rules:
        """Return the rules for the style that a response shows."""
        from .settling import Evidence, with_items

        auto, requests = (self._unsettled or self.rules).style, self._requests
        assert isinstance(auto, Auto)
        is_list = isinstance(decode_models(response), list)
        body = [] if is_list else read_body(response)[0]
        auto = with_items(auto, body, response.headers, requests.noun)
        page = self._draft(request, response, Rules(auto, requests)).view
        return Rules(Evidence(auto, page, requests).settle(), requests)

    async def _check_only_page(self, draft: Draft) -> None:
        """Warn if `Auto` has found no way on from a page that looks full."""
        if not isinstance(draft.rules.style, Auto) or not audit.looks_cut(draft):
            return
        with suppress(ApiError, PaginationError):
            if await self._just_fills_the_page(draft):
                return
        draft.problems.append(
            f"one page of {draft.count} rows was read, which may be a full one, but the response"
            " shows no way to ask for another; if there is one, pass the style"
        )

    async def _just_fills_the_page(self, draft: Draft) -> bool:
        """Ask for another size, to see whether there are no more rows than these."""
        if not draft.rules.size_param:
            return False
        request = Next({draft.rules.size_param: draft.count // 2 or 2})
        response = await self._create_exchange(request).success()
        rules = self._settle(request, response)
        count = self._draft(request, response, rules).count
        # A smaller page shows that the server has a pointer, which this one would have had.
        has_pointer = draft.count > 1 and not isinstance(rules.style, Auto)
        return has_pointer or (count == draft.count and not looks_full(count, None))

    def _read_total(self, draft: Draft) -> None:
        # On the first page, a count of all rows may still look like that of the page.
        is_still_open = draft.before.total is None and draft.before.pages == 1
        if self._total_path is None or self._unsettled or is_still_open:
            self._total_path = audit.find_total(draft)
        draft.total = whole_number(draft.as_received.find(self._total_path))

    async def _build_items(self, draft: Draft) -> None:
        """Build the page's items from its new rows, up to the limit on items."""
        plan, validation = self._plan, ValidationContext()
        rows, shape, items = draft.keyed.rows, draft.row_shape, draft.items
        room = None if plan.items is None else plan.items - self._item_count
        items += build_sound_items(shape, rows[draft.skip :][:room])
        draft.row_indexes += range(draft.skip, draft.skip + len(items))
        for index in range(draft.skip + len(items), len(rows)):
            if len(items) == room:
                draft.is_cut_short = True
                return
            item = shape.read(rows[index], validation)
            if validation.problems:
                problems, validation = validation.problems, ValidationContext()
                place = list(map(str, steps_of(self.rules.style.items)))
                for problem in problems:
                    problem.steps[:0] = [*place, index]
                try:
                    self._session.drift.report(plan.call.name, problems)
                except DriftError as error:
                    if not plan.on_invalid:
                        raise
                    await invoke(plan.on_invalid, rows[index], error)
                    continue
            items.append(item)
            draft.row_indexes.append(index)

    def _find_next(self, draft: Draft, exchange: Exchange) -> Position:
        """Return the position after the whole page, or set the draft's `error`."""
        after = audit.with_total(draft.position_after(), draft)
        if draft.is_cut_short:
            return replace(after, request=draft.request)
        try:
            if request := draft.rules.style.next(draft.view):
                request = self._requests.resolve_url(request, exchange, draft.response)
                if request.url and self._requests.is_on_own_path(request.url):
                    request = self._filters.restore(request, draft)
                if self._progress.should_follow(draft, request, after):
                    after = draft.with_next(after, request)
        except PaginationError as error:
            draft.error = error
        expecting = endings.expect_ending(after, draft)
        is_denied = expecting.ending and audit.denies_the_end(draft, after)
        return after if is_denied else expecting

    def _audit(self, draft: Draft, after: Position) -> Iterator[str]:
        is_resumed = self._plan.checkpoint is not None and not self._latest
        yield from draft.problems
        if self._prefetcher:
            yield from self._prefetcher.check_page(draft, after)
        yield from audit.check_page(draft, after, is_resumed)
        yield from self._filters.check_rows(draft)
        yield from self._check_scroll(draft.before, after)
        if not after.request and not draft.error:
            yield from audit.check_last_page(draft, after, self._latest)

    def _check_scroll(self, before: Position, after: Position) -> Iterator[str]:
        if before.is_scroll and self._may_have_lost_a_page and after.total is None:
            yield (
                "the server keeps the position of this scroll, so the interruption may"
                " have lost a page; start afresh to be sure"
            )

    def _warn(self, problems: Iterable[str]) -> None:
        for problem in problems:
            if problem not in self._warned:
                message = f"{self._plan.call.name}: {problem}"
                warnings.warn(message, PaginationWarning, user_stacklevel())
                self._warned.add(problem)

    def _advance(self, draft: Draft, after: Position) -> None:
        """Move the position past the page's items. Nothing here can fail."""
        total = whole_number(draft.view.find(self.rules.total_path))
        # A page past the end often states no total, or 0, so the earlier one is kept.
        if draft.count or total or self._total is None:
            self._total = total
        self._latest = draft
        self._item_count += len(draft.items)
        self._unsettled = None if draft.count else self._unsettled
        if draft.is_cut_short:
            after = draft.position_at(draft.row_indexes[-1] + 1)
        elif draft.error:
            # Stay on this page, so that a resume meets the same error and not the end.
            after = draft.position_at(max(draft.skip, draft.count))
        elif after.request:
            self._progress.history.add(draft)
            if not is_same_request(after.request, draft.request):
                self._may_have_lost_a_page = False
        self.position = self._resume_at = after
        # Rows may shift before a resume, which sees that by fetching this page again.
        is_whole = draft.count and not after.skip
        if is_whole and after.request and self.rules.is_by_position(after.request):
            self._resume_at = draft.position_at(draft.count)

    def _finish(self, end: endings.NoPage) -> Page[Any] | None:
        """End with an empty page, as the request after the last one has found nothing."""
        position, rules = self.position, self.rules
        if end.is_repeat and (request := endings.look_further(position, rules)):
            self.position = replace(position, request=request, ending="window")
            return None
        self._warn(endings.check_ending(end, position, rules))
        self._warn(audit.check_count(position, rules))
        # A page that comes again shows that the server keeps no position after all.
        if not end.is_repeat:
            self._warn(self._check_scroll(position, position))
        self.position = self._resume_at = replace(position, request=None)
        return Page([], True, self.checkpoint(), end.response, self._total)
