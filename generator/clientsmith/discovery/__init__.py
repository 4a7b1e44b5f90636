"""From a spec to the streams that `sync` could keep, with the evidence for each."""

from clientsmith import manifest, pipeline
from clientsmith.discovery.proposing import propose
from clientsmith.discovery.writing import write_block
from clientsmith.job import Job


def discover(job: Job, progress: pipeline.Progress = len) -> str:
    """Return a `streams:` block for a job's API, indented for the project file."""
    document, api, _ = pipeline.read_spec(job, manifest.read(job.out), progress)
    progress("Looking for lists")
    return write_block(propose(api, document), api)
