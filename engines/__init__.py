"""Numbers in, numbers out: no param, no Panel, no files."""
