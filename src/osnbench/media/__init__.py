"""Timestamped probing, decoding and encoding. No other package touches PyAV."""
