"""Runs karateclub's estimators as plugins."""
