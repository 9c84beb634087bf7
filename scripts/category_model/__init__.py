"""How the categoriser is built."""
