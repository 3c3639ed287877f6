"""From files to encoded items: splits, encoding and the cache."""
