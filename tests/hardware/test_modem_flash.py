"""The length of a hook flash, on an exchange that takes a long one for a hang-up."""

from unittest.mock import ANY

import pytest

from scripts.rigs.modem import rigged, run
from voiceline.ivr.calls.service import Service

BRIEF = {"flash": (0.06, 0.12)}


@pytest.mark.parametrize(
    ("refused", "settings", "exchange", "result"),
    [
        ((), {}, {}, ("handed_over", "201", False)),
        (("+VTS={",), {}, {}, ("handed_over", "201", False)),
        (("+VTS={", "+VTD"), {}, {}, ("failed", None, False)),
        ((), {"flash_seconds": 0.1}, BRIEF, ("handed_over", "201", False)),
        (("+VTS={",), {"flash_seconds": 0.1}, BRIEF, ("handed_over", "201", False)),
        ((), {}, BRIEF, (ANY, None, True)),
    ],
)
def test_a_flash_lasts_as_long_as_it_is_set_to(home, tmp_path, refused, settings, exchange, result):
    async def story():
        async with rigged(Service(home), tmp_path / "modem", help_to="201", **settings) as rig:
            rig.modem.refuses += refused
            verdict = await rig.phone("0#", **exchange)
            return verdict.transfer, rig.scenario.transferred_to, rig.scenario.caller.gone

    assert run(story()) == result
