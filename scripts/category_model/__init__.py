"""The parts of `build_category_model.py`."""
