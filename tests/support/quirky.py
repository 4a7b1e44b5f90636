"""A simulated server that combines a pagination style with the quirks of real ones.

A row is known by its rank. The first ranks are 10, 20, 30 and so on, which leaves room
to insert rows. Those that the caller's filter leaves out are 15, 25, 35 and so on.
"""

import base64
import random
import uuid
from dataclasses import dataclass, fields
from urllib.parse import urlencode

import httpx

from clientsmith_runtime import Call, paging
from tests.support.server import Seen, reply

COUNTING = ("offset", "page from 0", "page from 1")
CURSORS = ("cursor", "keyset", "header cursor", "body cursor", "scroll")
LAST_IDS = ("last id", "inclusive last id")
URLS = ("next url", "link")
STYLES = COUNTING + CURSORS + LAST_IDS + URLS
KEYS = ("id", "jobId", "sys_id", "uuid")
ROWS = (*KEYS, "no key", "foreign key", "scalars")
REFUSALS = ("400", "404", "416")
REPEATS = ("last page again", "first page again", "last page points at itself")
ENVELOPES = {
    # The paths of the items, the total, the cursor and the next URL.
    "flat": ("data", "total", "next_cursor", "next"),
    "meta": ("items", "meta.total_count", "meta.next_cursor", "links.next"),
    "nested": ("result.records", "result.totalCount", "result.nextCursor", "nextLink"),
    "cluttered": ("results", "count", "paging.next_cursor", "paging.next"),
    "bare": ("$", None, None, None),
}
DEFAULT_SIZE = 4
MOST_REQUESTS = 100


@dataclass(frozen=True, repr=False)
class Scenario:
    """A server and a way to read it. Its `repr` is the code that makes it again."""

    style: str = "offset"
    position: str = "offset"
    """What the server finds a page by: "offset", "page" or "key"."""
    count: int = 10
    size: int | None = None
    """The page size that the caller asks for."""
    rows: str = "id"
    volatile: bool = False
    """Whether each row has a field that changes on each request."""
    envelope: str = "flat"
    total: str | None = None
    flag: str | None = None
    ending: str = "empty page"
    cap: int | str | None = None
    ignores: str | None = None
    depth: int | None = None
    """The offset from which the server acts as if the rows had ended."""
    hidden: tuple = ()
    """The ranks that are taken out of a page after it is cut."""
    change: tuple = ()
    """What happens, to how many rows, at which index, and at which request or stop."""
    error: tuple = ()
    """The form of an error with status 200, and the request that gets it."""
    drops_filter: bool = False
    outages: tuple = ()
    """The requests that get a 503."""
    paged_by: str = "style"
    """ "style", "auto" with the parameters named, or "bare auto" with nothing."""
    told: tuple = ()
    """The optional settings that the style is given."""
    stops: tuple = ()
    """How each pager but the last one stops, and after how many."""

    def __repr__(self):
        values = ((f.name, getattr(self, f.name), f.default) for f in fields(self))
        named = [f"{name}={v!r}" for name, v, default in values if v != default]
        return f"Scenario({', '.join(named)})"

    @property
    def points(self):
        return self.style in CURSORS + URLS

    @property
    def param(self):
        if self.style in LAST_IDS:
            return "starting_after"
        return (
            "cursor"
            if self.style in CURSORS or self.position == "key"
            else self.position
        )

    @property
    def first(self):
        return int(self.position == "page" and self.style != "page from 0")

    def call(self):
        query = {"status": "open"} | ({"limit": self.size} if self.size else {})
        if self.style == "body cursor":
            return Call.to("POST", "/rows/search", body=query)
        if self.paged_by == "bare auto" and self.style in COUNTING:
            query[self.param] = self.first
        return Call.to("GET", "/rows", query=query)

    def paging_style(self):
        if self.paged_by == "bare auto":
            return paging.Auto()
        style = self._own_style()
        if self.paged_by == "style":
            return style(items=ENVELOPES[self.envelope][0], **self._settings())
        if self.style in CURSORS:
            return paging.Auto(params=[style().param])
        return paging.Auto(otherwise=None if self.points else style())

    def _own_style(self):
        _, _, cursor, url = ENVELOPES[self.envelope]
        size = {"size_param": "limit"} if "size" in self.told else {}
        if self.style == "offset":
            step = {"step": self.size} if "step" in self.told else {}
            kind, own = paging.Offset, {"param": "offset", **size, **step}
        elif self.style in COUNTING:
            first = self.first if "first" in self.told else None
            kind, own = paging.PageNumber, {"param": "page", "first": first, **size}
        elif self.style in LAST_IDS:
            kind, own = paging.LastId, {"param": self.param, "id": self.rows}
        elif self.style == "header cursor":
            own = {"param": "header:X-Cursor", "cursor": "header:X-Next-Cursor"}
            kind = paging.Cursor
        elif self.style in CURSORS:
            param = "body:cursor" if self.style == "body cursor" else "cursor"
            kind, own = paging.Cursor, {"param": param, "cursor": cursor}
        elif self.style == "next url":
            kind, own = paging.NextUrl, {"url": url}
        else:
            kind, own = paging.LinkHeader, {}
        return lambda **settings: kind(**own, **settings)

    def _settings(self):
        settings = {}
        if "total" in self.told and self.total == "page count":
            settings["total_pages"] = "total_pages"
        elif "total" in self.told and self.total:
            settings["total"] = ENVELOPES[self.envelope][1] or "header:X-Total-Count"
        if "flag" in self.told and self.flag:
            settings[self.flag] = self.flag
        if "key" in self.told:
            settings["key"] = self.rows if self.rows in KEYS else False
        if "end" in self.told and self.ending.isdigit():
            settings["end_statuses"] = [int(self.ending)]
        return settings

    def is_possible(self):
        """Return whether the fields fit together, as one server and a true style."""
        is_bare = self.envelope == "bare"
        positions = {
            "offset": ["offset"],
            "page from 0": ["page"],
            "page from 1": ["page"],
            "cursor": ["offset", "key"],
            "scroll": ["offset"],
            "next url": ["offset", "page", "key"],
            "link": ["offset", "page", "key"],
        }
        clashes = [
            self.position not in positions.get(self.style, ["key"]),
            self.style in LAST_IDS and self.rows not in KEYS,
            self.style in LAST_IDS and self.paged_by == "bare auto",
            self.volatile and self.rows == "scalars",
            is_bare and self.points and self.style not in ("header cursor", "link"),
            is_bare and self.flag,
            is_bare and self.error and self.error[0] != "alone",
            self.total == "page count" and (is_bare or "page" not in self.style),
            self.ending == "flag" and not self.flag,
            ("point" in self.ending) and not self.points,
            self.cap == "varying" and self.position == "page",
            self.drops_filter and self.style not in URLS,
            # A scroll reads a snapshot, and its token holds no position.
            self.style == "scroll" and (self.change or self.ending in REPEATS),
            self.depth and (self.style not in COUNTING or "end" in self.told),
            self.depth and self.ending not in REFUSALS + REPEATS,
            "step" in self.told and (self.cap or self.ignores or not self.size),
            "step" in self.told and self.style != "offset",
        ]
        return not any(clashes)


def draw_scenario(seed):
    """Return the scenario for a seed. About half have no quirk that is a fault."""
    chance = random.Random(seed)
    style = chance.choice(STYLES + COUNTING + URLS)
    faults = ["total", "ignores", "hidden", "change", "change", "error"]
    faults += ["drops_filter"] * 2 * (style in URLS)
    faults += ["depth"] * 2 * (style in COUNTING)
    faults = chance.sample(faults, chance.choice([0, 0, 0, 1, 1, 1, 2]))
    while not (scenario := _draw(chance, style, faults)).is_possible():
        if style == "scroll":
            faults = [fault for fault in faults if fault != "change"]
    return scenario


def _draw(chance, style, faults):
    pick, between = chance.choice, chance.randint
    size = pick([None, 1, 2, 3, 3, 5, 5, 8])
    full = size or DEFAULT_SIZE
    count = pick([0, 1, full, full * between(2, 4), *(between(2, 24) for _ in "1234")])
    moment = pick([("request", between(2, 4)), ("stop", between(1, 2))])
    run = between(1, count + 1)
    quirks = {
        "total": pick(["too low", "too high", "per page"]),
        "ignores": pick(["position", "position", "size"]),
        "depth": between(2, 12),
        "hidden": tuple(
            10 * n
            for n in range(1, count + 1)
            if chance.random() < 0.15 or run <= n < run + full * (run % 2)
        ),
        "change": (
            pick(["insert", "delete", "delete and append"]),
            pick([1, 1, 2, 6]),
            between(0, count // 2),
            *moment,
        ),
        "error": (pick(["alone", "with no rows", "with rows"]), between(1, 4)),
        "drops_filter": True,
    }
    endings = ["empty page", "null pointer", "flag", "empty page points at itself"] * 2
    settings = {"size": 0.7, "first": 0.7, "total": 0.7, "flag": 0.7}
    settings |= {"key": 0.1, "end": 0.15, "step": 0.15}
    ways = ["items", "requests", "break", "pages"]
    usual = {
        "style": style,
        "position": pick(["offset", "page", "key"]),
        "count": count,
        "size": size,
        "rows": pick(ROWS),
        "volatile": chance.random() < 0.2,
        "envelope": pick(list(ENVELOPES)),
        "total": pick([None, None, None, "exact", "exact", "page count"]),
        "flag": pick([None, None, None, None, "has_more", "is_last"]),
        "ending": pick([*endings, *REFUSALS, "500", *REPEATS]),
        "cap": pick([None, None, None, 2, 3, "varying"]),
        "change": pick([(), (), (), ("append", between(1, 6), 0, *moment)]),
        "outages": pick([(), (), tuple(sorted(chance.sample(range(1, 9), 3)))]),
        "paged_by": pick(["style", "style", "style", "auto", "auto", "bare auto"]),
        "told": tuple(name for name, p in settings.items() if chance.random() < p),
        "stops": tuple(
            (pick(ways), pick([1, 1, 2, 3, 5])) for _ in range(pick([0, 1, 2, 4]))
        ),
    }
    return Scenario(**usual | {fault: quirks[fault] for fault in faults})


def _put(data, path, value):
    *parents, name = path.split(".")
    for parent in parents:
        data = data.setdefault(parent, {})
    data[name] = value


def _scramble(rank):
    """Return a number that is as unique as the rank, but shows no order."""
    return rank * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128


class QuirkyServer:
    """Answers as a scenario says, and records which of its quirks came into play."""

    def __init__(self, scenario):
        self.scenario = scenario
        self.ranks = [10 * n for n in range(1, scenario.count + 1)]
        self.lasting = [rank for rank in self.ranks if rank not in scenario.hidden]
        """The rows that the caller could see from start to finish."""
        self.events, self.log = set(), []
        self.last_page, self.last_total = [], None
        self.later_pages = 0
        """How many pages with rows were sent, other than the first."""
        self.has_repeated_token = False
        """Whether a page other than the first has had rows and a pointer."""
        self.has_just_failed = False
        """Whether the latest answer was a failure that will pass."""
        self._requests = self._stops = self._scrolled = self._requests_at_stop = 0
        self._lengths = {}
        self._has_sent_the_end = False
        self._ranks_by_id = {}

    def transport(self):
        def answer(request):
            target = request.url.raw_path.decode()
            sent = self(Seen(request.method, target, request.headers, request.content))
            return httpx.Response(sent.status, headers=sent.headers, content=sent.body)

        return httpx.MockTransport(answer)

    def __call__(self, request):
        self._requests += 1
        if self._requests > self._requests_at_stop + 1:
            self._change_rows("request", self._requests)
        sent = request.json if request.body else request.query
        position = request.headers.get("X-Cursor") or sent.get(self.scenario.param)
        self.has_just_failed = False
        answer, summary = self._answer(request, sent, position)
        self.log.append(f"{self.scenario.param}={position} -> {summary}")
        return answer

    def note_stop(self):
        """Let time pass between a pager's stop and the next one's resume."""
        self._stops, self._requests_at_stop = self._stops + 1, self._requests
        self._change_rows("stop", self._stops)

    def _change_rows(self, *moment):
        if self.scenario.change[3:] != moment:
            return
        kind, count, index = self.scenario.change[:3]
        top = 10 * self.scenario.count
        if "delete" in kind:
            count = len(self.ranks[index : index + count])
            del self.ranks[index : index + count]
            self.lasting = [rank for rank in self.lasting if rank in self.ranks]
        if "append" in kind:
            self.ranks += [top + 10 * n for n in range(1, count + 1)]
        if kind == "insert":
            new = [10 * index + n for n in (1, 2, 3, 4, 6, 7)[:count]]
            self.ranks = sorted(self.ranks + new)
        if kind == "append" and self._has_sent_the_end:
            self.events.add("append after the last page")
        self.events |= {kind, f"change at a {moment[0]}"}
        self.log.append(f"({kind}: the rows are now {self.ranks})")

    def _answer(self, request, sent, position):
        scenario = self.scenario
        if self._requests > MOST_REQUESTS:
            self.events.add("endless")
            return reply({}, 418), 418
        if self._requests in scenario.outages:
            self.events.add("outage")
            if scenario.style == "scroll" and position:
                # A gateway may fail after the scroll has moved on, or before.
                self.events.add("outage in a scroll")
                self._scrolled += self._requests % 2
            self.has_just_failed = True
            return reply({"message": "Try again"}, 503), 503
        error = scenario.error[0] if scenario.error[1:] == (self._requests,) else None
        if error in ("alone", "with no rows"):
            return self._fail(error)
        ranks = self.ranks
        if "status" not in sent:
            ranks = sorted(ranks + [rank + 5 for rank in ranks if rank % 10 == 0])
        size = self._choose_size(sent)
        start = self._find_start(ranks, position, size)
        end = min(len(ranks), scenario.depth or len(ranks))
        if start and start >= end:
            self._note_ending(is_early=start < len(ranks))
            if scenario.ending.isdigit():
                status = int(scenario.ending)
                return reply({"message": "No such page"}, status), status
            if scenario.ending in REPEATS:
                is_wrap = scenario.ending == "first page again"
                start = 0 if is_wrap else max(self._lengths, default=0)
        return self._send_page(request, ranks, start, size, error)

    def _fail(self, form):
        self.events.add(f"error {form}")
        self.has_just_failed = True
        data = {"error": {"code": "timeout", "message": "The search timed out"}}
        if form == "with no rows":
            data = {"errors": [data["error"]]}
            _put(data, ENVELOPES[self.scenario.envelope][0], [])
        return reply(data), data

    def _choose_size(self, sent):
        size, cap = int(sent.get("limit", DEFAULT_SIZE)), self.scenario.cap
        if self.scenario.ignores == "size" and size != DEFAULT_SIZE:
            self.events.add("ignored size")
            size = DEFAULT_SIZE
        most = random.Random(self._requests).randint(1, 5) if cap == "varying" else cap
        if most and most < size:
            self.events.add("varying cap" if cap == "varying" else "fixed cap")
        return min(size, most or size)

    def _find_start(self, ranks, position, size):
        scenario = self.scenario
        if position is None:
            return 0
        if scenario.ignores == "position":
            self.events.add("ignored position")
            return 0
        if scenario.style == "scroll":
            return self._scrolled
        if scenario.style in LAST_IDS:
            number = self._ranks_by_id[str(position)]
        elif scenario.param == "cursor" and scenario.style != "keyset":
            number = int(base64.b64decode(position).removeprefix(b"at:"))
        else:
            number = int(position)
        if scenario.style == "inclusive last id":
            self.events.add("inclusive bound")
            number -= 1
        if scenario.position == "key":
            return sum(rank <= number for rank in ranks)
        is_page = scenario.position == "page"
        return max(number - scenario.first, 0) * size if is_page else number

    def _note_ending(self, is_early=False):
        """Record an ending, and whether the pages before it showed that it would come."""
        scenario = self.scenario
        *earlier, last = [self._lengths[start] for start in sorted(self._lengths)] or [
            0
        ]
        is_short = last < (scenario.size or max(earlier, default=0))
        if is_early:
            self.events.add("depth limit")
            if is_short and earlier:
                self.events.add("depth limit after a short page")
            return
        self.events.add(scenario.ending)
        # Under a cap every page is shorter than asked, so that alone proves nothing.
        is_short = is_short and scenario.size and last < min(earlier, default=0)
        is_foretold = earlier and (is_short or scenario.total == "exact")
        is_told = "end" in scenario.told and scenario.paged_by == "style"
        if is_told and scenario.ending.isdigit():
            return
        if scenario.ending == "500" or (
            scenario.ending in REFUSALS + REPEATS and not is_foretold
        ):
            self.events.add("abrupt ending")

    def _send_page(self, request, ranks, start, size, error):
        scenario = self.scenario
        window = ranks[start : start + size]
        end = self._scrolled = start + len(window)
        has_more = end < len(ranks)
        shown = [rank for rank in window if rank not in scenario.hidden]
        if shown != window:
            self.events.add("hidden rows" if shown else "hidden page")
        is_inclusive = "inclusive bound" in self.events and shown == window[:1]
        if is_inclusive and has_more and max(self._lengths.values(), default=0) > 1:
            self.events.add("page of only the bound")
        if window:
            self._lengths[start] = len(shown)
        self._has_sent_the_end |= not has_more
        self.later_pages += bool(start and window)
        data, headers = {}, {}
        if scenario.envelope == "cluttered":
            data = {"errors": [], "warnings": [], "request_id": f"r{self._requests}"}
        if error:
            self.events.add("error with rows")
            self.has_just_failed = True
            data["errors"] = [{"message": "One shard did not answer"}]
            shown = shown[:-1]
        self.last_page = shown
        rows = [self._make_row(rank) for rank in shown]
        total = self._add_total(data, headers, len(ranks), len(shown), size)
        self.last_total = total
        if len(shown) == 1:
            self.events.add("page of one row")
        if scenario.flag:
            data[scenario.flag] = has_more == (scenario.flag == "has_more")
        target = self._choose_target(start, window, has_more)
        pointer = None if target is None else self._make_pointer(ranks, target, size)
        self.has_repeated_token |= bool(start and window and pointer)
        self._add_pointer(data, headers, request, pointer)
        if scenario.envelope != "bare":
            _put(data, ENVELOPES[scenario.envelope][0], rows)
        signs = {
            "total": total,
            scenario.flag: data.get(scenario.flag),
            "next": pointer,
        }
        signs["errors"] = data.get("errors") or None
        summary = [f"{name}={v}" for name, v in signs.items() if v is not None]
        answer = reply(rows if scenario.envelope == "bare" else data, headers=headers)
        return answer, " ".join([str(shown), *summary])

    def _make_row(self, rank):
        kind = self.scenario.rows
        if kind == "scalars":
            return f"row {rank}"
        row = {"text": f"row {rank}", "status": "shut" if rank % 10 == 5 else "open"}
        if kind == "foreign key":
            row["userId"] = 1 + rank // 30
        if kind in KEYS:
            unique = uuid.UUID(int=_scramble(rank))
            ids = {"id": rank, "jobId": f"j{rank}", "sys_id": unique.hex}
            row[kind] = ids.get(kind, str(unique))
            self._ranks_by_id[str(row[kind])] = rank
        return row | ({"age": self._requests} if self.scenario.volatile else {})

    def _add_total(self, data, headers, exact, on_page, size):
        kind, path = self.scenario.total, ENVELOPES[self.scenario.envelope][1]
        if kind is None:
            return None
        if kind == "page count":
            data["total_pages"] = -(-exact // size)
            return f"{data['total_pages']} pages"
        wrong = {"too low": exact * 2 // 3, "too high": exact + 3, "per page": on_page}
        total = wrong.get(kind, exact)
        if total != exact:
            self.events.add(f"total {kind}")
        if path:
            _put(data, path, total)
        else:
            headers["X-Total-Count"] = str(total)
        return total

    def _choose_target(self, start, window, has_more):
        """Return the index that the page points to, or None if it has no pointer."""
        ending = self.scenario.ending
        if not self.scenario.points:
            if ending == "flag" and not has_more:
                self.events.add(ending)
            return None
        if has_more:
            return start + len(window)
        if ending == "last page points at itself" and window:
            self._note_ending()
            return start
        if ending in ("null pointer", "flag"):
            self.events.add(ending)
        if ending == "null pointer":
            return None
        if window:
            return start + len(window)
        return start if ending == "empty page points at itself" else None

    def _make_pointer(self, ranks, index, size):
        scenario = self.scenario
        if scenario.style == "scroll":
            return "c2Nyb2xs"
        if scenario.position == "page":
            return -(-index // size) + 1
        if scenario.position == "key":
            index = [0, *ranks][min(index, len(ranks))]
        if scenario.param != "cursor" or scenario.style == "keyset":
            return str(index)
        return base64.b64encode(b"at:%d" % index).decode()

    def _add_pointer(self, data, headers, request, pointer):
        scenario = self.scenario
        _, _, cursor_path, url_path = ENVELOPES[scenario.envelope]
        if scenario.style in URLS and pointer is not None:
            query = request.query | {scenario.param: pointer}
            if scenario.drops_filter:
                self.events.add("dropped filter")
                query.pop("status", None)
            pointer = f"http://{request.headers['Host']}/rows?{urlencode(query)}"
        if scenario.style == "next url":
            _put(data, url_path, pointer)
        elif scenario.style == "link" and pointer:
            headers["Link"] = f'<{pointer}>; rel="next"'
        elif scenario.style == "header cursor" and pointer:
            headers["X-Next-Cursor"] = pointer
        elif scenario.style in CURSORS and scenario.style != "header cursor":
            _put(data, cursor_path, pointer)


def rank_of(row):
    """Return the rank of a row, or the value itself if the server has no such row."""
    text = row.get("text") if isinstance(row, dict) else row
    return int(text.removeprefix("row ")) if isinstance(text, str) else repr(row)
