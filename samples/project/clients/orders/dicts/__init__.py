"""The TypedDicts that requests take in place of models. Each is imported on first use."""

__all__: list[str] = []
