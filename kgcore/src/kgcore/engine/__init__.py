"""Fitting chains of steps, on the whole cohort and on draws of it."""
