"""From the files that a config names to a Task."""
