"""The EGNF recipe and its gene selection."""
