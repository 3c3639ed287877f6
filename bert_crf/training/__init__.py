"""One accelerate loop, and the objectives that run through it."""
