"""The derivations of the paper's theorems, and the claims that check their premises on the code."""
