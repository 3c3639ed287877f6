"""Results as a table: the input's rows and columns, then a column for each type."""
