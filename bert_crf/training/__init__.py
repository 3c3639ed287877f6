"""Training: config/ says what to do, data/ encodes it, and engine/ takes tasks/ through a run."""
