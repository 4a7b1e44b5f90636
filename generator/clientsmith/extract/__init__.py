"""Running a client from a description: one call, or every page into files."""

from clientsmith.diagnostics import InputError
from clientsmith.extract.calling import Reply, call
from clientsmith.extract.clients import connect
from clientsmith.extract.extracting import extract
from clientsmith.extract.job import Children, Each, Job
from clientsmith.extract.outcomes import CallFailed, Failure, Summary
from clientsmith.extract.previewing import preview

__all__ = [
    "CallFailed",
    "Children",
    "Each",
    "Failure",
    "InputError",
    "Job",
    "Reply",
    "Summary",
    "call",
    "connect",
    "extract",
    "preview",
]
