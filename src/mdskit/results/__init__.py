"""`Map` and its kinds, with their diagnostics and summaries."""
