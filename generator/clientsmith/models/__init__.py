"""From the schemas of a spec to named, flat definitions."""
