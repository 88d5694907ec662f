"""From planned videos to the tables of faces, frames and motion."""
