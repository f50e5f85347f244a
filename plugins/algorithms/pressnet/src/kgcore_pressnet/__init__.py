"""The PRESSnet recipe."""
