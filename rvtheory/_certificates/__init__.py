"""Checks proofs. It imports the standard library and nothing else, so that it can be audited by itself."""
