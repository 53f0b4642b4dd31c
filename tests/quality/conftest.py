"""Running the claims that a seeded generator writes, against the outcomes that its oracle allows."""

import collections
import os
import random

import pytest

import rvtheory as rv

# A check may leave a claim open, but no generator's claims may be left open more often than this.
MOST_OPEN = 0.15


@pytest.fixture(
    params=[pytest.param(0.01, id="brief"), pytest.param(1, id="long", marks=pytest.mark.nightly)]
)
def hold_to_oracle(request, record_property):
    """`generate(rng)` returns a claim and its right outcomes. RVTHEORY_GENERATOR_SEED draws other claims."""

    def hold(generate, count):
        seed, outcomes, wrong = os.environ.get("RVTHEORY_GENERATOR_SEED", "0"), collections.Counter(), []
        total = max(8, round(count * request.param))
        for index in range(total):
            claim, right = generate(random.Random(f"{seed} {generate.__name__} {index}"))
            try:
                result = rv.run(claim, store=None, seed=index, profile="quick")[0]
                outcome, detail = str(result.verdict), result.detail
            except rv.UsageError as error:
                outcome, detail = "usage error", str(error)
            outcomes[outcome] += 1
            if outcome not in right and outcome != "inconclusive":
                wrong.append(f"{index}: {outcome} ({detail}) of {claim.statement}")
        record_property("outcomes", dict(outcomes))
        print(f"\n{generate.__name__}: {total} claims, {len(wrong)} wrong, {dict(outcomes)}")
        assert not wrong, "\n".join(wrong[:12])
        assert outcomes["inconclusive"] <= MOST_OPEN * total + 2

    return hold
