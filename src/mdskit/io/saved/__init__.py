"""The parts of a saved map. Their kinds and fields are the format, and stay for good."""
