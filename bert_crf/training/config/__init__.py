"""A run's keys, and how they are read and checked."""
