"""Minimising stress: objectives, levels of measurement, starts and the search."""
