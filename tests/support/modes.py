"""Lets one test drive Client and AsyncClient alike."""

import asyncio
import inspect
import threading

import clientsmith_runtime


class Mode:
    def __init__(self, is_async):
        self.is_async, self._clients = is_async, []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def client(self, package=clientsmith_runtime, **options):
        """An AsyncClient comes behind a proxy that awaits whatever it returns."""
        return self.blocking(self.bare_client(package, **options))

    def bare_client(self, package=clientsmith_runtime, **options):
        """Return a client with no proxy. `blocking` gives the proxy for it."""
        client_class = package.AsyncClient if self.is_async else package.Client
        self._clients.append(client_class(**options))
        return self._clients[-1]

    def blocking(self, value):
        """The result of an awaitable, or a proxy for what can give one."""
        if not self.is_async:
            return value
        if inspect.isawaitable(value):

            async def wait(awaitable):
                return await awaitable

            value = asyncio.run_coroutine_threadsafe(wait(value), self._loop).result()
        kinds = (clientsmith_runtime.BaseClient, clientsmith_runtime.Group)
        is_active = isinstance(value, kinds) or hasattr(type(value), "__aiter__")
        return _Proxy(value, self) if is_active or callable(value) else value

    def close(self):
        for client in self._clients:
            self.blocking(client.close())
        self.blocking(self._loop.shutdown_asyncgens() if self.is_async else None)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


class _Proxy:
    def __init__(self, target, mode):
        self._target, self._mode = target, mode

    def __getattr__(self, name):
        return self._mode.blocking(getattr(self._target, name))

    def __call__(self, /, *args, **kwargs):
        return self._mode.blocking(self._target(*args, **kwargs))

    def __iter__(self):
        return _Proxy(aiter(self._target), self._mode)

    def __next__(self):
        async def step():  # inside the loop, which then sees to closing a generator
            return await anext(self._target)

        try:
            return self._mode.blocking(step())
        except StopAsyncIteration:
            raise StopIteration from None

    def __enter__(self):
        return self._mode.blocking(self._target.__aenter__())

    def __exit__(self, *details):
        return self._mode.blocking(self._target.__aexit__(*details))

    def __repr__(self):
        return repr(self._target)
