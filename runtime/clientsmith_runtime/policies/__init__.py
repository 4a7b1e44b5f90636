"""The rules that the call loop consults: retries, routes, redirects, limits, auth."""
