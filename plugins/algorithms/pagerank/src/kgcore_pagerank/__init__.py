"""Signed, personalised PageRank."""
