"""One reader for each family of formats. Each gives examples as the file states them."""
