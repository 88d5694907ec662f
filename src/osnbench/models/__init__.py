"""The detector protocol, networks, recipes and training."""
