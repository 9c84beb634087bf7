"""How the model for mixes is built."""
