"""Helpers that know no claim."""
