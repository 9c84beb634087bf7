"""How the model for notes is built."""
