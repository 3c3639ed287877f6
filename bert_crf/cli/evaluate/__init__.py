"""``bert-crf evaluate``: ``command.py`` has the options and the order of the work."""
