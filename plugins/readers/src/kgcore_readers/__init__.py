"""Readers of tables, matrices, mutations, studies and networks."""
