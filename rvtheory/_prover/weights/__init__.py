"""Finding the worst law on some atoms, and a proof that none is too bad. Floats only propose."""
