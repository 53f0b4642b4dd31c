"""Deliberate mistakes, in code and in statements, that the claims must catch."""
