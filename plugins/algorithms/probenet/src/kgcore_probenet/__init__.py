"""The PRoBeNet recipe."""
