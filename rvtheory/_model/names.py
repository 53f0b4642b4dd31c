"""The names to which the checker gives a meaning. Every other name belongs to the claim."""

# Given to a claim's function anew on each call: n draws from the law, a generator, and a batch's length.
SAMPLE, RNG, TRIALS = DRAWN = ("x", "rng", "trials")
# Given where they are asked for: the run's options, and the law with its constants.
OPTIONS = ("profile", "backend")
LAW = "law"
MOMENTS = ("mean", "variance", "sigma")
LAW_CONSTANTS = (*MOMENTS, "low", "high")

# Read from an instance.
SIZE = "n"  # the number of draws, where `x` is drawn
LEVEL = "delta"  # a probability, where the claim's `probability` is written in it
CONSTANT = "c"  # the constant to fit, where the bound has it and `constant=` names no other
COST = "cost"  # how many numbers one trial holds, if not n
NOTE = "note"  # from `derive`: a remark to show with the result
# Programs write sizes as 1e3, so under these names a whole float is handed on as an int.
WHOLE_WHERE_POSSIBLE = (SIZE, TRIALS, "d")

# Read from what the function returns.
VALUE = "value"  # the name of a number that is returned alone
TOLERANCE = "tolerance"  # added to a for-all claim's bound
