"""One package per group, and one module per endpoint."""
