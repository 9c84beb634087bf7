"""The `cnn` features: what a small convolutional network hears in a note."""
