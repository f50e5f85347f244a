"""The DeePaN recipe and its graph autoencoder."""
