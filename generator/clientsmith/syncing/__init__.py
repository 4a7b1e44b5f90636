"""Keeping a database equal to an API. `clientsmith.sync` is the way in."""
