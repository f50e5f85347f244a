"""Patient groups and maps from vectors."""
