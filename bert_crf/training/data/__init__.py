"""From files to encoded rows: splits, encoding and the cache."""
