"""Text in, entities out. Flat and self-contained, so that it can travel with a checkpoint."""
