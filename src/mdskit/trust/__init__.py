"""How far to trust a map: regions, shuffled data, other methods' coordinates, and a verdict."""
