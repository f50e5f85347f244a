"""The commands that help with input files."""

import click

COMMANDS: tuple[click.Command, ...] = ()
