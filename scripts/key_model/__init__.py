"""How the model for keys is built."""
