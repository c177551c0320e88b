"""What each result says to a reader, as sentences and small tables."""
