"""Graphs over the samples: neighbours and components."""
