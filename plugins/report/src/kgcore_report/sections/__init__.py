"""The page's sections. Each has `blocks(view)` and may have `findings(view)`; both follow from what the run holds."""
