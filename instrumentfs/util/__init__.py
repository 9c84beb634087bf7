"""Small tools that every other package may use. They know nothing of audio or of features."""
