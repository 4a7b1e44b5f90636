"""The loop that goes from page to page, for sync and async clients alike.

A row is an entry of a page as the server sent it. An item is a row that is delivered
to the caller, as a model if the spec has one.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..base.drivers import invoke
from ..calls.exchange import Exchange
from ..calls.session import Session
from ..errors import ConfigError, DriftError, PaginationError, PaginationWarning
from ..messages.drift import user_stacklevel
from ..messages.request import Request
from ..messages.response import AnyResponse, ApiError, decode_models
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape, ValidationContext
from . import audit, endings
from .checkpoints import Checkpoint, Position, load_checkpoint
from .filters import Filters
from .identity import KeyedRows, Trust
from .page import Page, Plan
from .paths import steps_of
from .progress import LAST_ROWS_KEPT, Overlap, Progress, find_place, request_digest
from .protocol import Fetched, Next, Style
from .requests import PageRequests, secrets_of
from .rows import NamedPaginationError, RowReader, read_body
from .rules import Rules
from .styles import Auto, read_has_more, reverse_style, whole_number

_MAX_EMPTY_PAGES = 1000


class _NoPage(Exception):
    """A request has found no further page, where that was to be expected."""

    def __init__(self, response: AnyResponse, is_repeat: bool = False) -> None:
        self.response, self.is_repeat = response, is_repeat


@dataclass(slots=True)
class _Draft:
    """A page on its way through the steps of `Walk._read_page`."""

    request: Next
    exchange: Exchange
    response: AnyResponse
    page: KeyedRows
    row_shape: Shape
    is_repeat: bool = False
    """Whether this is the previous page again, as the style said that it might be."""
    skip: int = 0
    """How many of the first rows were delivered before."""
    items: list[Any] = field(default_factory=list)
    row_indexes: list[int] = field(default_factory=list)
    """The index of each item's row."""
    is_cut_short: bool = False
    """Whether the limit on items was reached before the last row."""
    error: PaginationError | None = None
    """Why there is no next request. It is raised after the page's rows, which are good."""
    problems: list[str] = field(default_factory=list)
    """What to warn of."""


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
        # `Auto` stays until a response has rows, as an empty list proves nothing.
        self._unsettled = self.rules if isinstance(self.rules.style, Auto) else None
        self._reader = RowReader(isinstance(plan.style, Auto))
        self._filters = Filters(self._requests.filters, self.rules.is_backwards)
        self._progress = Progress()
        self._secrets: set[str] = set()
        self._warned: set[str] = set()
        self._pending_error: PaginationError | None = None
        self._item_count = self._request_count = self._empty_pages = 0
        self._total: int | None = None
        self._total_path: Any = None
        self._may_have_lost_a_page = plan.checkpoint is not None
        # These describe the latest page, for a checkpoint in the middle or at the end.
        self._page_start = self._page_end = self.position
        self._latest: _Draft | None = None
        self._latest_view: Fetched | None = None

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
        position, rules = self._page_end, self._unsettled or self.rules
        if unread and self._latest:
            position = self._position_in_page(self._latest.row_indexes[-unread])
        request = self._requests.without_secrets(position.request, self._secrets)
        position = replace(position, request=request)
        return Checkpoint(position, self._subject, rules.digest, rules.data).dump()

    def _position_in_page(self, skip: int) -> Position:
        """Return the position after the first `skip` rows of the latest page."""
        assert self._latest
        start, page = self._page_start, self._latest.page
        last_rows = self._last_rows(start, self._latest, skip)
        marks = [*page.row_digests(0, min(skip, 1)), *last_rows[-1:]] if skip else []
        return replace(start, skip=skip, marks=marks, last_rows=last_rows)

    @staticmethod
    def _last_rows(start: Position, draft: _Draft, end: int) -> list[str]:
        """Return the digests of the last rows delivered, up to a row of a page."""
        new = draft.page.row_digests(max(draft.skip, end - LAST_ROWS_KEPT), end)
        return [*start.last_rows, *new][-LAST_ROWS_KEPT:]

    async def next_page(self) -> Page[Any] | None:
        """Return the next page, or None at the end or at a limit."""
        plan = self._plan
        while (
            self.position.request
            and self._item_count != plan.items
            and self._request_count != plan.requests
        ):
            try:
                self._raise_if_stuck()
                if page := await self._read_page(self.position.request):
                    return page
            except BaseException as error:
                self._may_have_lost_a_page = True
                if isinstance(error, NamedPaginationError):
                    raise PaginationError(str(error)) from None
                if isinstance(error, PaginationError):
                    raise PaginationError(f"{plan.call.name}: {error}") from None
                raise
        return None

    def _raise_if_stuck(self) -> None:
        if self._pending_error:
            raise self._pending_error
        if self._empty_pages == _MAX_EMPTY_PAGES:
            self._empty_pages = 0
            raise PaginationError(
                f"{_MAX_EMPTY_PAGES:,} pages in a row were empty, yet said that more"
                " follow; read again or resume to go on"
            )

    async def _read_page(self, request: Next) -> Page[Any] | None:
        """Make one request. Return None if it only repeated rows that were delivered."""
        try:
            draft = await self._fetch(request)
            self._find_new_rows(draft)
        except _NoPage as end:
            return self._finish(request, end)
        fetched = self._view_for_style(draft)
        await self._validate(draft)
        after = self._position_after(draft, fetched)
        if self._unsettled and not (after.request or draft.error):
            await self._check_only_page(draft, fetched)
        self._warn([*draft.problems, *self._audit(draft, fetched, after)])
        # Any step above may raise, even a warning, so the position moves only now.
        is_known = (draft.is_repeat or self.position.marks) and not draft.items
        self._request_count += not (self.position.marks and is_known)
        self._advance(draft, fetched, after)
        is_last = self.position.request is None
        if is_known and not is_last:
            return None
        return Page(
            draft.items, is_last, self.checkpoint(), draft.response, self._total
        )

    # The first step is to fetch the page and to find its rows.

    def _create_exchange(self, request: Next) -> Exchange:
        rules = self.rules
        if rules.is_counting:
            request = self._requests.match_body_types(request)
        is_first = self.position.pages == 0
        return self._requests.create_exchange(
            request, rules.parameters, is_first, rules.companions
        )

    async def _fetch(self, request: Next) -> _Draft:
        exchange = self._create_exchange(request)
        try:
            response = await exchange.success()
        except ApiError as error:
            if endings.is_ended_by(error.response, self.position, self.rules):
                raise _NoPage(error.response) from None
            if advice := endings.advice_on(error.status, self.position, self.rules):
                error.args = (f"{error} {advice}",)
            raise
        self._secrets |= secrets_of(exchange)
        self._may_have_lost_a_page |= exchange.may_have_lost_a_response
        try:
            if self._unsettled:
                self.rules = self._settle(request, response)
            rows, shape = self._reader.read(response, self.rules)
        except PaginationError:
            if endings.is_ended_by(response, self.position, self.rules):
                raise _NoPage(response) from None
            self._request_count += 1
            raise
        return _Draft(request, exchange, response, self.rules.identify(rows), shape)

    def _settle(self, request: Next, response: AnyResponse) -> Rules:
        """Return the rules for the style that a response shows."""
        from .settling import Evidence, choose_items

        auto, requests = (self._unsettled or self.rules).style, self._requests
        assert isinstance(auto, Auto)
        is_list = isinstance(decode_models(response), list)
        body = None if is_list else read_body(response)[0]
        auto = replace(auto, items=choose_items(auto, body, requests.noun))
        rows, _ = self._reader.read(response, Rules(auto, requests))
        page = self._view(request, response, len(rows))
        return Rules(Evidence(auto, page, requests).settle(), requests)

    async def _check_only_page(self, draft: _Draft, page: Fetched) -> None:
        """Warn if `Auto` has found no way on from a page that looks full."""
        rules = self.rules
        if not isinstance(rules.style, Auto) or not audit.looks_cut(page, rules):
            return
        if rules.size_param:
            # The rows may just fill the page. If so, a smaller page shows a pointer.
            smaller = Next({rules.size_param: max(page.count // 2, 1)})
            response = await self._create_exchange(smaller).success()
            if not isinstance(self._settle(smaller, response).style, Auto):
                return
        draft.problems.append(
            f"one page of {page.count} rows was read, which looks full, but the response"
            " shows no way to ask for another; if there is one, pass the style"
        )

    # The second step is to tell the new rows from those that came before.

    def _find_new_rows(self, draft: _Draft) -> None:
        """Set `skip`, or raise if the page is a repeat."""
        position, page, rules = self.position, draft.page, self.rules
        is_by_position = rules.is_by_position(draft.request)
        draft.is_repeat = draft.request.may_repeat and _is_first_again(position, page)
        if position.marks or (position.skip and not draft.is_repeat):
            overlap = find_place(position, page, is_by_position)
        elif draft.is_repeat:
            overlap = Overlap(position.skip + (position.seen or len(page.rows)))
        else:
            overlap = self._progress.find_overlap(position, page, is_by_position)
            self._raise_if_repeated(draft, overlap, is_by_position)
        draft.skip = overlap.skip
        draft.problems += filter(None, [overlap.problem])

    def _raise_if_repeated(
        self, draft: _Draft, overlap: Overlap, is_by_position: bool
    ) -> None:
        position, page, progress = self.position, draft.page, self._progress
        is_again = progress.is_page_again(position, page, self.rules.is_counting)
        if not is_again and not progress.has_only_known_keys(page):
            return
        # Under a new cursor, known keys may be new versions of their rows.
        is_surely_old = (
            is_by_position
            or overlap.skip == len(page.rows)
            or page.digest == position.first_page
            or progress.was_requested(draft.request)
            or (is_again and draft.request.may_end)
            or (is_again and page.trust < Trust.LIKELY)
        )
        if is_surely_old and endings.is_expected(position):
            raise _NoPage(draft.response, page.digest != position.first_page)
        if is_again:
            raise PaginationError(self._describe_repeat(draft.request))

    def _describe_repeat(self, request: Next) -> str:
        problem = "the server sent a page again"
        if self._progress.was_requested(request):
            problem += ", for a cursor or URL that was used before"
        problem += "; it may be ignoring the paging parameter"
        if isinstance(self._plan.style, Auto):
            problem += f". Auto settled on {json.dumps(self.rules.data)}"
        return problem

    def _view(self, request: Next, response: AnyResponse, count: int) -> Fetched:
        seen, rules = self.position.seen, self.rules
        return Fetched(
            response,
            count,
            None if seen is None else seen + count,
            self.position.pages + 1,
            partial(self._requests.sent_value, request),
            lambda: self._reader.read_plain(response, rules)[0],
        )

    def _view_for_style(self, draft: _Draft) -> Fetched:
        count = len(draft.page.rows)
        page = self._view(draft.request, draft.response, count)
        if draft.is_repeat:
            # A repeated first page may have another size, so the count starts again.
            seen = None if page.seen is None else count
            return replace(page, seen=seen, pages=self.position.pages)
        is_inclusive = draft.skip and not self.position.skip
        if is_inclusive and page.seen and not self.rules.is_by_position(draft.request):
            return replace(page, seen=page.seen - draft.skip)
        return page

    # The third step is to build the items.

    async def _validate(self, draft: _Draft) -> None:
        """Build the page's items from its new rows, up to the limit on items."""
        plan, validation = self._plan, ValidationContext()
        rows, shape, items = draft.page.rows, draft.row_shape, draft.items
        room = None if plan.items is None else plan.items - self._item_count
        if shape is ANY_SHAPE and room is None:
            draft.items = rows[draft.skip :]
            draft.row_indexes = list(range(draft.skip, len(rows)))
            return
        for index in range(draft.skip, len(rows)):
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
                    self._session.drift.report(plan.call, problems)
                except DriftError as error:
                    if not plan.on_invalid:
                        raise
                    await invoke(plan.on_invalid, rows[index], error)
                    continue
            items.append(item)
            draft.row_indexes.append(index)

    # The fourth step is to find the next page.

    def _position_after(self, draft: _Draft, page: Fetched) -> Position:
        """Return the position after the whole page."""
        before, rows = self.position, draft.page
        has_new_rows = page.count > draft.skip or bool(before.skip)
        is_scroll = before.is_scroll or self._progress.is_same_request(draft.request)
        after = replace(
            before,
            # After a resume, the page may have fewer rows than were delivered from it.
            skip=max(0, draft.skip - page.count),
            seen=page.seen,
            pages=page.pages,
            page_before=rows.digest,
            row_before="".join(rows.row_digests(0, 1)) if rows.keys else "",
            marks=(),
            last_rows=self._last_rows(before, draft, page.count),
            first_page=before.first_page or rows.digest,
            longest=max(page.count, 0 if draft.is_repeat else before.longest),
            previous_count=page.count,
            is_uneven=before.is_uneven
            or (bool(page.count) and before.previous_count < before.longest),
            ending="",
            is_scroll=is_scroll,
        )
        if self._total_path is None or self._unsettled:
            self._total_path = audit.find_total(page, self.rules)
        after = audit.with_total(after, before, page, self._total_path)
        try:
            request = self._find_next(draft, page, after, has_new_rows)
        except PaginationError as error:
            request, draft.error = None, error
        return endings.expect_ending(replace(after, request=request), self.rules, page)

    def _find_next(
        self, draft: _Draft, page: Fetched, after: Position, has_new_rows: bool
    ) -> Next | None:
        if draft.is_cut_short:
            return draft.request
        request = self.rules.style.next(page)
        if request is None:
            return None
        request = self._requests.resolve_url(request, draft.exchange, page.response)
        style = self.rules.built_in
        if style and request.url and self._requests.is_on_own_path(request.url):
            url, problem = self._filters.restore(request.url, draft.page.keys)
            request = replace(request, url=url)
            draft.problems += filter(None, [problem])
        if has_new_rows and page.count:
            return request
        is_said_to_go_on = bool(style and read_has_more(style, page))
        if request_digest(request) == request_digest(draft.request):
            if is_said_to_go_on:
                raise PaginationError(
                    "the server says that there is more, but points at the same page"
                )
            # A full page of known rows may hide others, so it is left to be a repeat.
            return request if page.count and page.count >= after.longest else None
        if not page.count and self._progress.was_requested(request):
            raise PaginationError("the next page's cursor or URL was used before")
        # Some feeds give a new cursor with each empty page for ever.
        is_complete = after.seen is not None and after.seen == after.total
        is_idle = self._empty_pages and not (page.count or is_said_to_go_on)
        return None if style and is_complete and is_idle else request

    # The fifth step is to hold the page against the signs in it.

    def _audit(self, draft: _Draft, page: Fetched, after: Position) -> Iterator[str]:
        before, rules = self.position, self.rules
        yield from audit.check_errors(page, rules)
        yield from audit.check_key(draft.page, rules)
        yield from self._filters.check_rows(page)
        # A page that was fetched again has shown by its rows whether they have moved.
        may_shift = rules.is_by_position(draft.request) and not before.marks
        yield from audit.check_total(before, after, may_shift)
        if before.ending == "window" and page.count:
            yield (
                "the server hides rows after cutting a page, so others may have been"
                " missed; set the offset's `step`"
            )
        if after.is_scroll and self._may_have_lost_a_page and after.total is None:
            yield (
                "the server keeps the position of this scroll, so the interruption may"
                " have lost a page; start afresh to be sure"
            )
        if not after.request and not draft.error:
            yield from audit.check_last_page(page, before, after, rules)
            if not page.count and self._latest_view:
                yield from audit.check_empty_end(page, self._latest_view, before, rules)

    def _warn(self, problems: Iterable[str]) -> None:
        for problem in problems:
            if problem not in self._warned:
                message = f"{self._plan.call.name}: {problem}"
                warnings.warn(message, PaginationWarning, user_stacklevel())
                self._warned.add(problem)

    # The last step is to move on.

    def _advance(self, draft: _Draft, page: Fetched, after: Position) -> None:
        """Move the position past the page's items. Nothing here can fail."""
        total = whole_number(page.find(self.rules.total_path))
        # A page past the end often states no total, or 0, so the earlier one is kept.
        if page.count or total or self._total is None:
            self._total = total
        self._page_start, self._latest, self._latest_view = self.position, draft, page
        self._item_count += len(draft.items)
        self._empty_pages = 0 if page.count else self._empty_pages + 1
        self._pending_error = draft.error
        self._unsettled = None if page.count else self._unsettled
        if draft.is_cut_short:
            after = self._position_in_page(draft.row_indexes[-1] + 1)
        elif draft.error:
            # Stay on this page, so that a resume meets the same error and not the end.
            after = self._position_in_page(max(draft.skip, page.count))
        else:
            self._progress.remember(draft.request, draft.page)
            self._filters.note_rows(page)
            if after.request and not self._progress.is_same_request(after.request):
                self._may_have_lost_a_page = False
        self.position = self._page_end = after
        # Rows may shift before a resume, which sees that by fetching this page again.
        is_whole = page.count and not after.skip
        if is_whole and after.request and self.rules.is_by_position(after.request):
            self._page_end = self._position_in_page(page.count)

    def _finish(self, request: Next, end: _NoPage) -> Page[Any] | None:
        """End with an empty page, as the request after the last one has found nothing."""
        position, rules = self.position, self.rules
        sent = self._requests.sent_value(request, "".join(rules.parameters[:1]))
        if end.is_repeat and (probe := endings.look_further(position, rules, sent)):
            self.position = replace(position, request=probe, ending="window")
            return None
        self._warn(endings.check_ending(end.response.status, position, rules))
        self._warn(audit.check_count(position, rules))
        self.position = self._page_end = replace(position, request=None)
        return Page([], True, self.checkpoint(), end.response, self._total)


def _is_first_again(position: Position, page: KeyedRows) -> bool:
    """Return whether a page is the previous one, which may have had another size."""
    if not page.rows:
        return False
    if position.row_before and position.row_before in page.row_digests():
        return True
    # Format 1 of the checkpoints knew only rows with an `id` by their keys.
    return position.page_before in (page.digest, page.content_digest)
