"""The exact evaluator. The rest of the checker reaches it through `formula` and `doubles`."""
