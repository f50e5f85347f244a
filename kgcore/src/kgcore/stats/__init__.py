"""Outcome statistics that agree with R."""
