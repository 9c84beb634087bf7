"""The names of the `cnn` features."""

from ..definitions import Feature

N_UNITS = 128

CNN_FEATURES = tuple(
    Feature(f"cnn_unit{n}", "units", "", f"output {n} of the convolutional network")
    for n in range(1, N_UNITS + 1)
)
