"""Draws, enumeration and confidence limits."""
