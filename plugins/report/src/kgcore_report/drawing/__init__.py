"""Each kind of figure, as a function that fills one matplotlib axis and knows nothing of runs."""
