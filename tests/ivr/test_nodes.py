import pytest

from tests.helpers import script
from tests.needs import need_speech


@pytest.mark.realtime
def test_a_node_killed_in_mid_call_loses_nothing_and_the_other_goes_on(new_postgres_database):
    need_speech()
    assert script("bench.nodes").startswith("nothing lost")
