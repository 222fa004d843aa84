"""Samples and their ids: taking them out of any container, and the one join."""
