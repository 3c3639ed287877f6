"""Arguments and printing. Commands import heavy libraries only once they run."""
