import math
import random
from collections import Counter

import pytest

from runs.alignment.inference import corrected, prediction_powered
from runs.statistics import wilson
from tests.support.samples import needs_reference_data, recorded, reference_rows


def test_the_estimate_matches_the_worked_example():
    found = prediction_powered({(True, True): 60, (False, True): 15, (True, False): 5, (False, False): 20}, 720, 900)
    error = math.sqrt(found.labelled_variance / 100 + found.other_variance)
    assert (round(found.weight, 4), round(found.value, 4), round(error, 5)) == (0.6206, 0.6810, 0.04086)


def spot_checks(population, size):
    """How often 1,000 intervals cover the true rate, and their width beside that from the labels alone."""
    chance, passes = random.Random(size), sum(said for _, said in population)
    truth, covered, width, plain_width = sum(each for each, _ in population) / len(population), 0, 0, 0
    for _ in range(1000):
        sample = chance.sample(population, size)
        found = corrected(Counter(sample), passes - sum(said for _, said in sample), len(population) - size)
        plain = wilson(sum(each for each, _ in sample) / size, size)
        covered += found.low <= truth <= found.high
        width, plain_width = width + found.high - found.low, plain_width + plain.high - plain.low
    return covered / 1000, width / plain_width


@needs_reference_data
def test_on_nq301_intervals_cover_the_human_rate_and_are_narrower():
    rows = [
        (row["human"] == "Yes", row["gpt4"] == "Yes")
        for row in reference_rows("judges/nq301-binary.jsonl")
        if row["gpt4"]
    ]
    coverage, width = spot_checks(rows, 100)
    assert coverage >= 0.93 and width <= 0.8, (coverage, width)
    assert spot_checks(rows, 30)[0] >= 0.93


@pytest.mark.parametrize("size", [30, 100])
@pytest.mark.parametrize(
    ("rate", "error_rate"), [(0.01, 0.05), (0.05, 0.02), (0.5, 0.02), (0.9, 0.1), (0.97, 0.1), (0.99, 0.01), (1, 0.05)]
)
def test_small_samples_and_extreme_rates_are_covered(rate, error_rate, size):
    chance = random.Random(1)
    population = [(truth, truth != (chance.random() < error_rate)) for truth in (n < rate * 2000 for n in range(2000))]
    assert spot_checks(population, size)[0] >= 0.93


def test_a_spot_check_corrects_a_lenient_judge_and_gates_on_it(api, signed_in):
    rows = [{"n": n, "said": n % 10 != 0} for n in range(400)]
    api.config(rows, recorded("said") | {"name": "j"}, gate={"judges": {"j": {"min_corrected_rate": 0.85}}})
    run = api.run()
    path = f"runs/{run['id']}/"
    items = api.post(f"{path}spot-check/", {"judge": "j", "size": 120})["items"]
    assert items[0]["fields"].keys() == {"n"}
    assert (api.get(f"{path}corrected-rate/?judge=j")["estimate"], api.get(f"{path}gate/")["outcome"]) == (
        None,
        "incomplete",
    )
    for item in items[:100]:
        api.post(f"labeling-items/{item['id']}/labels/", {"judge": "j", "value": item["fields"]["n"] % 2 == 1})
    found = api.get(f"{path}corrected-rate/?judge=j&width=0.15")
    assert (
        (found["raw"], found["n"]) == (0.9, 100)
        and found["low"] < found["estimate"] < found["high"] < 0.85
        and found["more_labels"] > 0
    )
    assert api.get(f"{path}gate/")["outcome"] == "fail" and "Corrected:" in signed_in("viewer").get(run["url"]).text

    for item in items[100:]:
        api.post(f"labeling-items/{item['id']}/skip/")
    skipped = api.get(f"{path}corrected-rate/?judge=j")
    assert skipped["unresolved"] == 20 and skipped["high"] - skipped["low"] > found["high"] - found["low"] + 0.1
