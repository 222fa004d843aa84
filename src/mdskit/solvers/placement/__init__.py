"""Placing samples on a finished map, for `transform` and for landmark fits."""
