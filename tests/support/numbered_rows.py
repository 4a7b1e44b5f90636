"""A list of numbered rows that a server pages in any style, and that shows overlap."""

import threading

from tests.support.server import reply
from tests.support.waiting import wait_until


class Listing:
    """Takes `offset`, `page` or `cursor`. `before(start)` may wait, or give the reply."""

    def __init__(self, server, count, size=3, total=False, points=None):
        self.server, self.ids, self.size = server, list(range(count)), size
        self.total, self.points = total, points
        self.before = lambda start: None
        self.asked, self.answered, self.most_at_once = [], [], 0
        self._lock = threading.Lock()
        server.answer(self.answer)

    def hold(self, *numbers):
        """Answer none of these pages, counted from 0, until all have been asked for."""
        starts = {number * self.size for number in numbers}

        def before(start):
            if start in starts:
                wait_until(lambda: starts <= set(self.asked))

        self.before = before

    def answer(self, seen):
        sent = seen.json if seen.body else seen.query
        start = int(sent.get("offset", 0)) + int(sent.get("cursor", "c0")[1:])
        start += (int(sent.get("page", 1)) - 1) * self.size
        with self._lock:
            self.asked.append(start)
            at_once = len(self.asked) - len(self.answered)
            self.most_at_once = max(self.most_at_once, at_once)
        try:
            return self.before(start) or self.page(start)
        finally:
            self.answered.append(start)

    def page(self, start):
        ids, end, headers = self.ids, start + self.size, {}
        data = {"data": [{"id": each} for each in ids[start:end]]}
        if self.total:
            data["total"] = len(ids)
        if self.points and end < len(ids):
            link = '<{}/rows?page={}&sort=id>; rel="{}"'.format
            url, last = self.server.url, -(-len(ids) // self.size)
            following = link(url, end // self.size + 1, "next")
            data |= {
                "cursor": {"next": f"c{end}"},
                "url": {"next": f"/rows?limit={self.size}&offset={end}"},
            }.get(self.points, {})
            if self.points == "link":
                headers["Link"] = f"{following}, {link(url, last, 'last')}"
        return reply(data, headers=headers)
