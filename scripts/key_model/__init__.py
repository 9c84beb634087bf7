"""What `build_key_model.py` is made of."""
