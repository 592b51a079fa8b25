import pytest

from tests.notation.mutants import exercise, mutant


@pytest.mark.parametrize("first", range(0, 300, 100))
def test_a_damaged_procedure_runs_or_gets_a_placed_message(first):
    ran = [exercise(mutant(seed)) for seed in range(first, first + 100)]
    assert 15 < sum(ran) < 85
