"""The demo corpus: animated public-domain portraits, forged, in four datasets' layouts."""
