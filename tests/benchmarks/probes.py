"""The measurements that run inside a fresh process, beside a generated GitHub client.

    python probes.py NAME SAMPLES

Each prints its figures as JSON. tests.benchmarks.peers runs them.
"""

import asyncio
import json
import sys
import time
import warnings
from pathlib import Path

import httpx
import pydantic

URL = "http://127.0.0.1"


def fastest(functions, repeats, rounds=15):
    """Seconds per call, from the best round. Rounds alternate, so noise hits all alike."""
    best = dict.fromkeys(functions, float("inf"))
    for _ in range(rounds):
        for name, function in functions.items():
            started = time.process_time()
            for _ in range(repeats):
                function()
            best[name] = min(best[name], (time.process_time() - started) / repeats)
    return best


def answering(content):
    headers = {"Content-Type": "application/json"}
    return httpx.MockTransport(
        lambda _: httpx.Response(200, content=content, headers=headers)
    )


def small_call(samples):
    from github import Client, auth

    transport = answering(json.dumps(samples["label"]).encode())
    ours = Client(
        base_url=URL, transport=transport, auth=auth.Bearer("t"), validation="strict"
    )
    bare = httpx.Client(
        base_url=URL, transport=transport, headers={"Authorization": "Bearer t"}
    )
    return fastest(
        {
            "ours": lambda: ours.issues.get_label("o", "r", "bug"),
            "bare": lambda: bare.get("/repos/o/r/labels/bug").json(),
        },
        repeats=300,
    )


def plain_twin(kind, made):
    """The same fields as ordinary pydantic models, with none of our runtime."""
    import functools
    import operator
    import types
    import typing

    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return functools.reduce(operator.or_, (plain_twin(a, made) for a in arguments))
    if origin in (list, dict):
        return origin[tuple(plain_twin(a, made) for a in arguments)]
    if origin is typing.Annotated:
        return plain_twin(arguments[0], made)
    if not hasattr(kind, "model_fields"):
        return kind
    if kind not in made:
        fields = {
            name: (
                plain_twin(f.annotation, made),
                pydantic.Field(f.default, alias=f.alias),
            )
            for name, f in kind.model_fields.items()
        }
        config = pydantic.ConfigDict(extra="allow")
        made[kind] = pydantic.create_model(kind.__name__, __config__=config, **fields)
    return made[kind]


def page(samples):
    from github import Client, models

    issues = [samples["issue"] | {"id": number} for number in range(100)]
    sound = json.dumps(issues).encode()
    drifted = json.dumps([issue | {"comments": "many"} for issue in issues]).encode()
    adapter = pydantic.TypeAdapter(list[plain_twin(models.Issue, {})])
    strict = Client(
        base_url=URL, transport=answering(sound), validation="strict"
    ).issues
    lenient = Client(base_url=URL, transport=answering(drifted)).issues
    warnings.simplefilter("ignore")
    return fastest(
        {
            "pydantic": lambda: adapter.validate_json(sound),
            "ours": lambda: strict.list_for_repo("o", "r"),
            "paginate": lambda: list(strict.list_for_repo.paginate("o", "r")),
            "drifted": lambda: lenient.list_for_repo("o", "r"),
        },
        repeats=5,
    )


async def _rate(call, at_once, total=2000):
    async def worker():
        for _ in range(total // at_once):
            await call()

    await asyncio.gather(*(call() for _ in range(at_once)))
    started = time.perf_counter()
    await asyncio.gather(*(worker() for _ in range(at_once)))
    return total / (time.perf_counter() - started)


async def _throughput(url):
    from github import AsyncClient

    async with AsyncClient(base_url=url) as ours:
        found = {
            "ours": await _rate(lambda: ours.issues.get_label("o", "r", "bug"), 100)
        }
    rates = []
    for at_once in (1, 2, 5, 10, 100):
        async with httpx.AsyncClient(base_url=url) as bare:

            async def call(bare=bare):
                return (await bare.get("/repos/o/r/labels/bug")).json()

            rates.append(await _rate(call, at_once))
    return found | {"bare": max(rates)}


def throughput(samples):
    return asyncio.run(_throughput(samples["url"]))


if __name__ == "__main__":
    print(
        json.dumps(globals()[sys.argv[1]](json.loads(Path(sys.argv[2]).read_bytes())))
    )
