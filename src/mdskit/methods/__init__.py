"""The scaling methods, and the Map that they return."""
