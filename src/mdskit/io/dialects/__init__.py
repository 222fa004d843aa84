"""Each program's own conventions."""
