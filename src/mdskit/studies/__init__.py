"""Questions asked of a map or a method: metadata, tests, and the number of dimensions."""
