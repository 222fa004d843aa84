"""Graphs over the samples: neighbours, components and shortest paths."""
