"""The rules of a review. Pure."""
