"""Runs the command line as `python -m clientsmith`."""

from clientsmith.cli import main

main(prog_name="clientsmith")
