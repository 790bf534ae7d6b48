"""What the user asks for: specs, their stages, the cache and spec files."""
