"""The one trainer that every recipe uses."""
