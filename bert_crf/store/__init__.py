"""Model folders: finding them, loading them, and writing files whole."""
