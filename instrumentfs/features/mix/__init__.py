"""The networks that find and name the pitches of a mix, and the `mix` features from them."""
