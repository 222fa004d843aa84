"""The steps that several methods share, between checking the options and making a Map."""
