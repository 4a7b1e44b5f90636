"""Seeded: a quirky server gives the right rows or a loud word, and a sound one no alarm.

A failure prints a scenario and what was sent. To run it again, put it in `REGRESSIONS`.
`QUIRKY_SEEDS=50000 pytest --timeout=0` runs more seeds than usual.
"""

import itertools
import os
import sys
import tracemalloc
import warnings
from collections import Counter
from dataclasses import dataclass, field, fields, replace

import httpx
import pytest

from clientsmith_runtime import (
    Client,
    ClientsmithError,
    PaginationWarning,
    Retry,
    auth,
    paging,
)
from tests.support import quirky
from tests.support.quirky import QuirkyServer, Scenario, draw_scenario, rank_of

pytestmark = pytest.mark.slow

SEEDS = int(os.environ.get("QUIRKY_SEEDS", "800"))

REGRESSIONS = [
    Scenario(count=8, rows="no key", volatile=True, total="exact", ignores="position"),
    Scenario(
        count=1,
        envelope="cluttered",
        total="exact",
        ending="416",
        change=("append", 3, 0, "request", 2),
    ),
    Scenario("scroll", count=6, ending="404", outages=(1, 3)),
    Scenario(count=5, size=5, envelope="cluttered", total="exact", ending="404", cap=2),
    Scenario(
        "last id",
        "key",
        count=4,
        size=1,
        total="exact",
        change=("delete", 1, 0, "request", 2),
        error=("with rows", 4),
    ),
    Scenario("link", count=4, cap="varying", change=("insert", 2, 1, "request", 3)),
    Scenario("keyset", "key", count=4, rows="foreign key", cap="varying"),
    Scenario(
        "next url",
        "key",
        count=3,
        volatile=True,
        total="exact",
        ending="first page again",
        cap=2,
    ),
    Scenario("link", "key", count=1, drops_filter=True, stops=(("break", 1),)),
    Scenario("page from 0", "page", count=2, size=1, rows="foreign key"),
    Scenario(count=2, rows="jobId", cap="varying", ignores="position"),
    Scenario(count=2, change=("insert", 6, 1, "request", 2), stops=(("items", 5),)),
    Scenario(
        "page from 1",
        "page",
        count=3,
        rows="jobId",
        change=("insert", 2, 2, "request", 2),
    ),
    Scenario("scroll", count=17, size=8, outages=(3,), stops=(("requests", 2),)),
    Scenario(count=1, rows="jobId", volatile=True, ending="last page again"),
    Scenario(
        count=2,
        ignores="position",
        change=("delete", 2, 1, "stop", 1),
        stops=(("pages", 1),),
    ),
    Scenario("link", "key", count=4, size=3, volatile=True, ending="last page again"),
]
"""Scenarios that broke a property, and are too rare for the usual seeds to hold."""

HARMLESS = {
    *quirky.REFUSALS,
    *quirky.REPEATS,
    "500",
    "empty page",
    "empty page points at itself",
    "null pointer",
    "flag",
    "fixed cap",
    "varying cap",
    "outage",
    "append",
    "append after the last page",
    "change at a request",
    "change at a stop",
    "stop: items",
    "stop: requests",
    "stop: break",
    "stop: pages",
    "stop: error",
    "stop inside a page",
    "page of one row",
}
"""What a well-behaved server and its reader may do. An unforeseeable ending is "abrupt"."""
FAULTS = {
    "abrupt ending",
    "depth limit",
    "depth limit after a short page",
    "total too low",
    "total too high",
    "total per page",
    "ignored position",
    "ignored size",
    "inclusive bound",
    "page of only the bound",
    "outage in a scroll",
    "hidden rows",
    "hidden page",
    "insert",
    "delete",
    "delete and append",
    "error alone",
    "error with no rows",
    "error with rows",
    "dropped filter",
}


@dataclass
class Run:
    scenario: Scenario
    server: QuirkyServer
    ranks: list = field(default_factory=list)
    alarms: list = field(default_factory=list)

    @property
    def events(self):
        return self.server.events


def read(scenario, mode, real_server=None):
    """Read a scenario's rows, with a fresh pager after each stop."""
    run = Run(scenario, QuirkyServer(scenario))
    if real_server:
        real_server.answer(run.server)
        options = {"base_url": real_server.url}
    else:
        options = {"base_url": "http://127.0.0.1", "transport": run.server.transport()}
    retry = Retry(delays=[0])
    stops, checkpoint = iter(scenario.stops), None
    with (
        mode.client(retry=retry, **options) as client,
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always", PaginationWarning)
        while True:
            pager = client.paginate(scenario.call(), scenario.paging_style())
            way, count = next(stops, (None, None))
            checkpoint = read_until_stop(run, pager.resume(checkpoint), way, count)
            if checkpoint is None:
                break
            if run.server.last_page[-1:] not in ([], run.ranks[-1:]):
                run.events.add("stop inside a page")
            run.server.note_stop()
    said = [each.message for each in caught if each.category is PaginationWarning]
    run.alarms = said + run.alarms
    return run


def read_until_stop(run, pager, way, count):
    """Return the checkpoint to go on from, or None if the run is over."""
    if way in ("items", "requests"):
        pager = pager.limit(**{way: count})
    try:
        if way == "pages":
            for page in itertools.islice(pager.pages(), count):
                run.ranks += map(rank_of, page.items)
        else:
            for row in itertools.islice(pager, count if way == "break" else None):
                run.ranks.append(rank_of(row))
    except ClientsmithError as error:
        # A failure that passes is only a stop, so it excuses no wrong row after it.
        if not run.server.has_just_failed:
            run.alarms.append(error)
            return None
        way, run.server.has_just_failed = "error", False
    if not pager.has_more:
        return None
    assert way, f"{run.scenario} stopped by itself, with more to read"
    run.events.add(f"stop: {way}")
    run.server.log.append(f"(stop: {way}, with {len(run.ranks)} rows read)")
    return pager.checkpoint


def has_right_rows(run):
    """Return whether each lasting row came once and in order, and no stranger came."""
    ranks, lasting = run.ranks, run.server.lasting
    if any(isinstance(rank, str) or rank % 10 == 5 for rank in ranks):
        return False
    is_once = len(set(ranks)) == len(ranks)
    return is_once and [rank for rank in ranks if rank in lasting] == lasting


def is_well_behaved(run):
    scenario, faults = run.scenario, run.events & FAULTS
    is_led = scenario.points and scenario.style != "scroll"
    if is_led and not scenario.total and scenario.ending == "null pointer":
        # A pointer leads past hidden rows, and no total says that they are there.
        faults -= {"hidden rows", "hidden page"}
    excuses = [
        faults,
        # Nothing tells a bare `Auto` which parameter takes the cursor.
        scenario.paged_by == "bare auto" and scenario.style in quirky.CURSORS,
        # A scroll sends no page twice, and may have moved on since any checkpoint.
        scenario.style == "scroll" and any("stop" in event for event in run.events),
        # The new rows fill up a page that has been read. It is passed by, or sent again.
        "append after the last page" in run.events
        and (
            scenario.position == "page"
            or "step" in scenario.told
            or scenario.ending in quirky.REPEATS
        ),
        # Nothing tells such a row from another that has taken its place.
        scenario.volatile
        and scenario.rows not in quirky.KEYS
        and ("page of one row" in run.events or "key" in scenario.told),
        # Nor does it tell page 1 of such rows from a page 0 that has the same labels.
        scenario.volatile
        and scenario.rows not in quirky.KEYS
        and scenario.style == "page from 1",
    ]
    return not any(excuses)


def tells_of_more(scenario):
    return scenario.flag or scenario.total in ("exact", "page count")


# In each case below, a well-behaved server with other rows would send the same replies.


def skips_a_row_unseen(run):
    """A deletion between two pages moves a row back over the reader's position.

    Only a total that falls could show it, and an append makes up for the fall.
    """
    if run.scenario.position == "key" or "change at a request" not in run.events:
        return False
    is_counted = run.scenario.total == "exact"
    return "delete and append" in run.events or (
        "delete" in run.events and not is_counted
    )


def hides_a_page_unseen(run):
    """A page whose rows are all hidden is an empty page, and nothing tells of more.

    If its cursor is ignored, it points at itself, as an empty feed does.
    """
    scenario = run.scenario
    is_led = scenario.points and scenario.style != "scroll"
    is_led = is_led and "ignored position" not in run.events
    return "hidden page" in run.events and not (is_led or tells_of_more(scenario))


def sends_only_the_bound(run):
    """A page with no row but the inclusive bound is how such a server always ends."""
    return "page of only the bound" in run.events and not tells_of_more(run.scenario)


def loses_the_rest_of_a_scroll_unseen(run):
    """An outage swallows a page of a scroll that ends before its token comes twice.

    Until one does, a scroll looks like a cursor, for which a retry is safe.
    """
    is_lost = "outage in a scroll" in run.events and not run.server.has_repeated_token
    return is_lost and run.scenario.total != "exact"


def limits_the_depth_unseen(run):
    """A refusal or a repeat after a short page is a normal ending, if nothing denies it."""
    is_after_short_page = "depth limit after a short page" in run.events
    return is_after_short_page and not tells_of_more(run.scenario)


def has_rows_beyond_recognition(run):
    """Rows with no key that change on each request look new whenever they come.

    A total shows only a run that passes it, or a deletion with no append.
    """
    scenario, events = run.scenario, run.events
    if scenario.rows in quirky.KEYS or not scenario.volatile:
        return False
    moves = {"insert", "delete and append"}
    if scenario.style == "offset":
        moves.add("hidden rows")
    if scenario.total != "exact" or "key" in scenario.told:
        moves |= {"delete", "ignored position", "depth limit", *quirky.REPEATS}
    return bool(events & moves)


# In these two, only a request that is unsafe or costly for sound servers could tell.


def shifts_behind_a_cursor(run):
    """A cursor may be good for one use, so a resume does not fetch its last page again.

    Nor does a falling total warn in one run, as most cursors are safe from that.
    """
    scenario = run.scenario
    is_hidden_offset = scenario.style == "cursor" and scenario.position == "offset"
    is_counted = scenario.total == "exact" and "delete and append" not in run.events
    is_noticed = is_counted and "change at a stop" in run.events
    has_shifted = run.events & {"delete", "delete and append"}
    return is_hidden_offset and bool(has_shifted) and not is_noticed


def states_a_false_total_on_a_short_page(run):
    """A short page that reaches the total is taken at its word, with no further request.

    So is a repeat of the only page. Real caps are round numbers, which the pager doubts.
    """
    is_false = run.events & {"total per page", "total too low"}
    is_cut = run.events & {"fixed cap", "varying cap", "hidden rows", "ignored size"}
    is_cut = is_cut or "ignored position" in run.events
    return bool(is_false and is_cut) and run.server.last_total == len(run.ranks)


def repeats_rows_that_may_be_equal(run):
    """With `key=False`, the caller has said that equal rows are no repeat."""
    scenario = run.scenario
    is_keyless = "key" in scenario.told and scenario.rows not in quirky.KEYS
    return (
        is_keyless
        and scenario.paged_by == "style"
        and len({*run.ranks}) < len(run.ranks)
    )


UNDETECTABLE = [
    repeats_rows_that_may_be_equal,
    shifts_behind_a_cursor,
    states_a_false_total_on_a_short_page,
    skips_a_row_unseen,
    hides_a_page_unseen,
    sends_only_the_bound,
    loses_the_rest_of_a_scroll_unseen,
    limits_the_depth_unseen,
    has_rows_beyond_recognition,
]


def judge(run):
    """Return the outcome of a run. Those in capitals break a property."""
    is_endless = "endless" in run.events
    if run.alarms and not is_endless:
        return "FALSE ALARM" if is_well_behaved(run) else "loud"
    if has_right_rows(run) and not is_endless:
        return "right" if is_well_behaved(run) else "right despite a fault"
    if any(applies(run) for applies in UNDETECTABLE):
        return "undetectable"
    return "ENDLESS" if is_endless else "SILENTLY WRONG"


def simplify(scenario, name):
    """Return the scenarios in which one field is plainer."""
    value = getattr(scenario, name)
    values = range(value) if name == "count" else [getattr(Scenario, name)]
    if name in ("hidden", "outages", "told", "stops"):
        values += [value[:n] + value[n + 1 :] for n in range(len(value))]
    plainer = [replace(scenario, **{name: v}) for v in values if v != value]
    return filter(Scenario.is_possible, plainer)


def shrink(run, mode):
    """Return a plainer run that has the same outcome."""
    outcome = judge(run)
    for each in fields(Scenario)[::-1] * 2:
        runs = (read(plainer, mode) for plainer in simplify(run.scenario, each.name))
        run = next((other for other in runs if judge(other) == outcome), run)
    return run


def describe(run):
    return "\n    ".join(
        [
            f"{judge(run)}: {run.scenario}",
            f"style: {run.scenario.paging_style()}",
            *run.server.log[:25],
            f"wanted: {run.server.lasting}",
            f"got:    {run.ranks[:60]}",
            *(f"alarm:  {alarm!r}" for alarm in run.alarms),
        ]
    )


def check(runs, mode):
    failed = [run for run in runs if judge(run).isupper()]
    if failed:
        counts = dict(Counter(map(judge, failed)))
        examples = [describe(shrink(run, mode)) for run in failed[:3]]
        pytest.fail("\n\n".join([f"{counts} of {len(runs)}", *examples]), pytrace=False)


def test_the_rows_are_right_or_there_is_an_alarm_and_never_a_false_one(mode):
    seeds = range(mode.is_async, 2 * SEEDS, 2)[: SEEDS // (4 if mode.is_async else 1)]
    runs = [read(draw_scenario(seed), mode) for seed in seeds]
    check(runs, mode)
    outcomes = Counter(map(judge, runs))
    assert outcomes["right"] > len(runs) / 3
    assert outcomes["right despite a fault"] > len(runs) / 20
    assert outcomes["loud"] > len(runs) / 20
    assert outcomes["undetectable"] < len(runs) / 30
    if not mode.is_async:
        check_coverage(runs)


def check_coverage(runs):
    """Fail unless every quirk came into play, and every kind of server was read well."""
    assert set().union(*(run.events for run in runs)) - {"endless"} == HARMLESS | FAULTS
    paged = [run for run in runs if run.server.later_pages]
    long = [run.scenario for run in paged if judge(run) == "right"]
    for way in ("style", "auto"):
        styles = {each.style for each in long if each.paged_by == way}
        assert styles >= set(quirky.STYLES) - {"inclusive last id"}
    assert {each.rows for each in long} == set(quirky.ROWS)
    assert {each.envelope for each in long} == set(quirky.ENVELOPES)
    assert any(each.volatile for each in long)
    assert any(each.paged_by == "bare auto" for each in long)


def test_the_same_holds_over_a_real_connection(mode, server):
    runs = [read(draw_scenario(f"real {n}"), mode, server) for n in range(12)]
    check(runs, mode)
    assert {"right", "loud"} <= set(map(judge, runs))


@pytest.mark.parametrize("scenario", REGRESSIONS, ids=repr)
def test_a_scenario_that_once_failed(scenario, mode):
    assert scenario.is_possible()
    run = read(scenario, mode)
    assert not judge(run).isupper(), describe(run)


def count_steps(read_rows):
    """Return how many lines, calls and returns Python runs for a function."""
    steps = 0

    def trace(*_):
        nonlocal steps
        steps += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        read_rows()
    finally:
        sys.settrace(before)
    return steps


def measure_passing_memory(read_rows):
    """Return the most bytes that a function holds for a moment, as for a copy of a set."""
    tracemalloc.start()
    try:
        read_rows()
        kept, peak = tracemalloc.get_traced_memory()
        return peak - kept
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("place", ["header", "query"])
@pytest.mark.parametrize("style", ["offset", "cursor", "link"])
def test_a_new_token_for_each_request_adds_no_work_to_later_pages(style, place):
    numbers, used = itertools.count(10_000), set()

    def answer(request):
        if request.url.path == "/login":
            return httpx.Response(200, json={"token": f"secret-{next(numbers)}"})
        query = request.url.params
        used.add(query.get("token") or request.headers["Authorization"])
        start = int(query.get("at", 0))
        # The link echoes the query, with the token if that is where it travels.
        link = f'<{request.url.copy_set_param("at", start + 2)}>; rel="next"'
        data = {"data": [{"id": start}, {"id": start + 1}], "next": str(start + 2)}
        return httpx.Response(
            200, json=data, headers={"Link": link} if style == "link" else {}
        )

    styles = {
        "offset": paging.Offset(param="at", items="data"),
        "cursor": paging.Cursor(param="at", cursor="next", items="data"),
        "link": paging.LinkHeader(items="data"),
    }
    credentials = {
        "header": auth.Bearer(lambda: f"secret-{next(numbers)}"),
        "query": auth.Login(
            "/login", token_path="token", lifetime=1e-9, send_query="token"
        ),
    }
    with Client(
        base_url="http://127.0.0.1",
        auth=credentials[place],
        transport=httpx.MockTransport(answer),
    ) as client:
        pages = client.paginate("/rows", styles[style]).pages()

        def take(count):
            return [page.checkpoint for page in itertools.islice(pages, count)]

        take(100)
        early, early_size = count_steps(lambda: take(10)), len(take(1)[0])
        early_memory = min(measure_passing_memory(lambda: take(1)) for _ in range(3))
        take(700)
        late_memory = min(measure_passing_memory(lambda: take(1)) for _ in range(3))
        late, late_size = count_steps(lambda: take(10)), len(take(1)[0])
    assert len(used) == 828
    assert late < early * 1.05
    # Python runs no line for a copy of all tokens so far, but needs the room for it.
    assert late_memory < early_memory + 10_000
    assert late_size < early_size * 1.1
