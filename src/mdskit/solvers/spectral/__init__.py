"""Eigenpairs, and classical scaling on them."""
