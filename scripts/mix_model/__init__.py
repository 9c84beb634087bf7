"""The parts of `build_mix_model.py`."""
