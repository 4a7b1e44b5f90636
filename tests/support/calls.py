"""Making plain calls, and looking at what they did."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from clientsmith_runtime import AsyncClient, Call, Client, Hooks

SECRET = "s3cr3t-Value"


def get(client, url="/"):
    """A plain call, which raises on a failure."""
    return client.execute(Call.to("GET", url))


def post(client, body=b"x", **parts):
    return client.execute(Call.to("POST", "/", body=body, **parts))


def at_once(mode, count, *options):
    """The responses to `count` calls in threads or tasks, over a client per `options`."""
    if not mode.is_async:
        clients = [Client(**each) for each in options]
        with ThreadPoolExecutor(count) as threads:
            calls = [
                threads.submit(clients[n % len(clients)].request, "GET", f"/{n}")
                for n in range(count)
            ]
        for client in clients:
            client.close()
        return [call.result() for call in calls]

    async def tasks():
        clients = [AsyncClient(**each) for each in options]
        replies = await asyncio.gather(
            *(clients[n % len(clients)].request("GET", f"/{n}") for n in range(count))
        )
        for client in clients:
            await client.close()
        return replies

    return mode.blocking(tasks())


def whole_story(error):
    """All that an error and those behind it say, shown in a traceback or not."""
    if error is None:
        return ""
    behind = whole_story(error.__cause__) + whole_story(error.__context__)
    return f"{error} {error!r} {behind}"


def recording(mode, seen):
    """Return hooks that append whatever they are called with to `seen`."""

    async def later(subject):
        await asyncio.sleep(0)
        seen.append(subject)

    hook = later if mode.is_async else seen.append
    return Hooks(request=hook, response=hook, retry=hook, error=hook)
