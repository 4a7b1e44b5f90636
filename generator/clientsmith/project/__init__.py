"""clientsmith.yaml: the clients of a project."""

from clientsmith.project.reading import FILE_NAME, Project, job_for, job_named, read

__all__ = ["FILE_NAME", "Project", "job_for", "job_named", "read"]
