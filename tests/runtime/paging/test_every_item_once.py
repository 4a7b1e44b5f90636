"""Seeded: any style, page cap, fault and resume gives every item exactly once."""

import random
import tracemalloc
from dataclasses import replace

import httpx
import pytest

from clientsmith_runtime import (
    ApiError,
    Call,
    Client,
    NetworkError,
    Retry,
    auth,
    paging,
)
from tests.support.paged import STYLES, paged
from tests.support.server import HANG_UP, reply

pytestmark = pytest.mark.slow


class Unreliable:
    def __init__(self, pages, chance):
        self.pages, self.chance, self.token = pages, chance, 0
        self.faults = set()

    def __call__(self, request):
        if request.path == "/token":
            return reply({"access_token": f"token-{self.token}", "expires_in": 3600})
        fault = self.chance.choice(
            [None] * 10 + [429, 500, 503, "cut", "hang up", "expiry"]
        )
        self.faults.add(fault)
        self.token += fault == "expiry"
        if request.headers["Authorization"] != f"Bearer token-{self.token}":
            return reply({}, 401)
        if request.query.get("colour") != "red & blue":
            return reply({"error": "the filter was lost"}, 400)
        if isinstance(fault, int):
            return reply({}, fault)
        answer = self.pages(request)
        return (
            HANG_UP
            if fault == "hang up"
            else replace(answer, cut_after=9) if fault == "cut" else answer
        )


@pytest.mark.parametrize("name", STYLES)
def test_every_item_arrives_once(name, server, mode, clock):
    faults = set()
    for seed in range(6):
        chance = random.Random(f"{name} {seed}")
        total, size = [0, 1, 20, 23, 31, 40][seed], chance.randint(1, 7)
        # Page numbers mean something only while the size stays the same.
        cap = (
            (lambda size=size: size)
            if name.startswith("page")
            else lambda c=chance: c.randint(1, 7)
        )
        unreliable = Unreliable(paged(total, cap), chance)
        server.answer(unreliable)
        body = {"body": {"q": 1}} if "body" in name else {}
        call = Call.to(
            "POST" if body else "GET",
            "/rows",
            query={"colour": "red & blue", "limit": 50},
            **body,
        )
        ids, checkpoint, has_more = [], None, True
        while has_more:
            credentials = auth.OAuth2ClientCredentials(
                "id", "secret", token_url="/token"
            )
            client = mode.client(base_url=server.url, auth=credentials, retry=Retry(1))
            pager = client.paginate(call, STYLES[name]).resume(checkpoint)
            pager = pager.limit(
                requests=chance.randint(1, 4), items=chance.randint(1, 12)
            )
            try:
                for item in pager:
                    ids.append(item["id"])
                    if chance.random() < 0.1:
                        break
            except (ApiError, NetworkError) as error:
                assert getattr(error, "status", None) != 400
            checkpoint, has_more = pager.checkpoint, pager.has_more
        assert ids == list(range(1, total + 1))
        faults |= unreliable.faults
    assert len(faults) >= 6


def peak_memory(pages):
    def answer(request):
        start = int(request.url.params["offset"])
        rows = [{"id": n} for n in range(start, min(start + 20, pages * 20))]
        return httpx.Response(200, json=rows)

    with Client(
        base_url="http://127.0.0.1", transport=httpx.MockTransport(answer)
    ) as client:
        pager = client.paginate("/rows", paging.Offset(param="offset"))
        for _ in range(pages * 10):
            next(pager)
        tracemalloc.start()
        try:
            assert sum(1 for _ in pager) == pages * 10
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def test_memory_does_not_grow_with_the_items():
    assert peak_memory(2400) < 1_500_000  # the items alone would take 5 MB
