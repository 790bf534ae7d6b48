"""Files to objects."""
