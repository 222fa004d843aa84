"""Statistics around a map: Gaussians, Procrustes, fitted variables and permutation tests."""
