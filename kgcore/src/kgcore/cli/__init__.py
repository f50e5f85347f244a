"""The `kgrun` command."""
