"""Claims that compare code with its definition, written out again independently."""
