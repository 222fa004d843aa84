"""The numerical methods. They see only sources and passes, never files or ids."""
