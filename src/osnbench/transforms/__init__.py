"""What is done to pixels: platform channels, face finding, motion and blending."""
