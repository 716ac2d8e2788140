import random
from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from judges.labeling.statistics import alpha, kappa

TABLE = {(1, 2): 4, (1, 3): 1, (2, 2): 8, (3, 2): 1, (3, 3): 5}
# Krippendorff's worked example: four raters, twelve items, some labels missing.
RATERS = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]
ITEMS = Counter(tuple(int(each) for each in column if each != ".") for column in zip(*RATERS, strict=True))

seeded = settings(derandomize=True, max_examples=60, deadline=None)
grades = st.integers(1, 5)
pair_lists = st.lists(st.tuples(grades, grades), max_size=30)
item_lists = st.lists(st.lists(grades, max_size=4).map(tuple), max_size=15)
WEIGHTS = {None: lambda a, b: a != b, "linear": lambda a, b: abs(a - b), "quadratic": lambda a, b: (a - b) ** 2}


@pytest.mark.parametrize(
    ("weights", "expected"),
    [(None, (0.4842, 0.2137, 0.7547)), ("linear", (0.4701, 0.1845, 0.7558)), ("quadratic", (0.4502,))],
)
def test_kappa_and_its_interval_match_published_values(weights, expected):
    assert kappa(TABLE, weights)[: len(expected)] == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(("level", "expected"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849)])
def test_alpha_matches_the_worked_example(level, expected):
    found = alpha(ITEMS, level)
    assert (round(found.value, 3), found.n) == (expected, 11)


def test_distance_follows_the_scale_and_not_the_values_that_occur():
    words = {1: "poor", 2: "fair", 3: "great"}
    pairs = {(words[a], words[b]): count for (a, b), count in TABLE.items()}
    assert kappa(pairs, "linear", ["poor", "fair", "great"]) == kappa(TABLE, "linear")
    assert kappa(pairs, "linear", ["poor", "fair", "good", "great"]) != kappa(TABLE, "linear")
    assert alpha(pairs, "ordinal", ["poor", "fair", "great"]) == alpha(TABLE, "ordinal")


@pytest.mark.parametrize("counts", [{}, {(True, True): 9}, {(True, True): 9, (False, True): 0}])
def test_agreement_is_undefined_when_only_one_value_occurs(counts):
    assert kappa(counts) is None
    assert alpha(counts) is None


def test_a_rater_who_always_passes_has_kappa_zero():
    assert kappa({(True, True): 90, (False, True): 10}).value == pytest.approx(0)


@pytest.mark.parametrize("figure", [kappa, alpha])
def test_a_few_rows_that_all_agree_leave_a_wide_interval(figure):
    few, many = (figure({(True, True): n, (False, False): n}) for n in (3, 300))
    assert few.value == many.value == 1
    assert few.low < 0.3 and 0.98 < many.low < 1


@seeded
@given(pair_lists, st.sampled_from(list(WEIGHTS)))
def test_kappa_equals_its_definition(pairs, weights):
    found, distance = kappa(Counter(pairs), weights), WEIGHTS[weights]
    chance = sum(distance(a, b) for a, _ in pairs for _, b in pairs)
    if not chance:
        assert found is None
        return
    assert found.value == pytest.approx(1 - len(pairs) * sum(distance(a, b) for a, b in pairs) / chance)
    assert found.low <= found.value <= found.high <= 1
    assert found == pytest.approx(kappa(Counter((b, a) for a, b in pairs), weights))


@seeded
@given(item_lists, st.sampled_from(["nominal", "ordinal", "interval"]))
def test_alpha_equals_its_definition(items, level):
    found, items = alpha(Counter(items), level), [item for item in items if len(item) > 1]
    values = [value for item in items for value in item]

    def ordinal(a, b):
        between = sum(min(a, b) <= value <= max(a, b) for value in values)
        return (between - (values.count(a) + values.count(b)) / 2) ** 2

    distance = {"nominal": WEIGHTS[None], "interval": WEIGHTS["quadratic"], "ordinal": ordinal}[level]
    chance = sum(distance(a, b) for a, b in permutations(values, 2))
    if not chance:
        assert found is None
        return
    observed = sum(distance(a, b) / (len(item) - 1) for item in items for a, b in permutations(item, 2))
    assert found.value == pytest.approx(1 - (len(values) - 1) * observed / chance)
    assert found.low <= found.value <= found.high <= 1


@pytest.mark.parametrize("level", ["nominal", "ordinal", "interval"])
def test_the_interval_of_alpha_covers_the_true_value(level):
    chance = random.Random(1)

    def sample(size):
        truths = chance.choices(range(4), k=size)
        return Counter(
            tuple(truth if chance.random() < 0.7 else chance.randrange(4) for _ in range(chance.choice([2, 3])))
            for truth in truths
        )

    found = [alpha(sample(100), level) for _ in range(300)]
    assert 0.91 <= sum(each.low <= 0.7**2 <= each.high for each in found) / len(found) <= 0.98
