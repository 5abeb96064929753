import pytest
from fuzz import TARGETS, fuzz


@pytest.mark.parametrize("target", range(len(TARGETS)), ids=[t.__name__ for t in TARGETS])
def test_a_short_fuzz(target, tmp_path):
    assert sum(fuzz(seed, tmp_path) for seed in range(target, 400, len(TARGETS))) > 5
