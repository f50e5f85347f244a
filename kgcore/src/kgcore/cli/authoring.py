"""The commands for plugin authors."""

import click

COMMANDS: tuple[click.Command, ...] = ()
