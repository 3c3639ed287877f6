"""One reader for each family of formats.

A reader yields either examples, or records whose text and labels ``records.py`` then finds.
``corpus/reading.py`` lists the readers of both kinds.
"""
