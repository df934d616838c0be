"""mutate on many machines: --shard, --bundle and collect."""

import pytest

from harness import check, write
from test_mutation import NEGATIVE, SIGN
from test_shards import shards


@pytest.fixture
def signed(site):
    write(site.workspace / "sign", SIGN)
    site.policy(gates={"merge": {"min_mutation_score": 1}}, mutation={"max": 3})
    site.visible(check("V1", NEGATIVE))
    site.run("approve")
    site.run("verify")
    return site


@pytest.mark.parametrize("count", [2, 4])
def test_shards_of_mutate_give_the_score_of_one_machine(signed, count):
    files = shards(signed, count, command="mutate")
    assert "2/" in signed.run("collect", files[0], status=1).stderr
    assert signed.reasons("merge") == ["no_mutation_score"]
    collected = signed.json("collect", *files)
    assert signed.json("collect", *files)["entry"] == collected["entry"]
    signed.run("gate", "merge")
    assert collected["mutants"] == signed.json("mutate")["mutants"]
    signed.run("log", "--verify")


def test_shards_of_mutate_must_agree_and_are_no_builders(signed):
    first, second = shards(signed, 2, command="mutate")
    other = shards(signed, 2, "--max", "2", command="mutate", name="other")
    assert "different --max" in signed.refusal("collect", first, other[1])
    assert "and no more" in signed.refusal("collect", first, second, other[1])
    assert "no builder's" in signed.refusal("collect", first, second, "--audience", "builder")
    assert "apart" in signed.refusal("collect", first, *shards(signed, 1, name="checks"))
