"""scikit-learn's interface over the same methods. There are no numerics here."""
