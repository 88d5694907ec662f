"""Timestamped probing, decoding and encoding of video."""
