"""The knowledge-graph survival recipe."""
