"""The values that pass between the core and its plugins."""
