"""Runs one scenario, in this process or against a running service."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from voiceline.ivr.admin.customers import Customers
from voiceline.ivr.errors import InputError
from voiceline.ivr.home import Home
from voiceline.ivr.scenarios.dialling import Dial
from voiceline.ivr.scenarios.file import read_scenario
from voiceline.ivr.scenarios.plan import Check, PlannedCall, ScenarioPlan
from voiceline.ivr.simulation.simulator import SimulatedCall, Simulator
from voiceline.store import customers
from voiceline.store.calls import Verdict

PUBLIC_VOICE_LASTS = timedelta(hours=1)

Report = Callable[[Check, SimulatedCall, int], None]
"""Is given each call as it ends, with the number of calls in the scenario."""


@dataclass(frozen=True)
class CheckResult:
    check: Check
    verdicts: list[Verdict]

    @property
    def met(self) -> int:
        return sum(map(self.check.is_met_by, self.verdicts))

    @property
    def passed(self) -> bool:
        return round(self.met / len(self.verdicts) - self.check.expect.at_least, 9) >= 0

    @property
    def outcomes(self) -> Counter[str]:
        return Counter(f"{verdict.decision} ({verdict.reason})" for verdict in self.verdicts)


def run_scenario(
    path: Path,
    report: Report,
    home: Home | None = None,
    *,
    keep: bool = False,
    dialler: AbstractAsyncContextManager[Dial] | None = None,
    via: str | None = None,
) -> list[CheckResult]:
    """With no `home` it runs in a throw-away one. A real one is changed only with `keep`.

    With a `dialler` the calls go to the service that runs on that home, which logs them.
    """
    scenario = read_scenario(path)
    with Simulator(home or scenario.settings, via) as simulator:
        plan = ScenarioPlan(
            scenario,
            path.parent,
            pins=bool(simulator.home.settings.pin),
            menu=len(simulator.languages) > 1,
            independent=not dialler,
        )
        _enrol(simulator, plan, may_change=keep or not home)
        total = sum(len(check.calls) for check in plan.checks)
        if dialler:
            return asyncio.run(_dial(simulator, plan, dialler, report, total))

        def place(check: Check, call: PlannedCall) -> Verdict:
            kept = not call.alone and (keep or not home)
            placed = simulator.call(*call.steps(), line=call.line, seed=call.seed, keep=kept)
            report(check, placed, total)
            return placed.verdict

        return [CheckResult(c, [place(c, call) for call in c.calls]) for c in plan.checks]


def _enrol(simulator: Simulator, plan: ScenarioPlan, *, may_change: bool) -> None:
    if plan.customers and not may_change:
        raise InputError("the scenario enrols customers: add --keep to let it change the home")
    with simulator.home.store.reading() as tx:
        if taken := [new.id for new in plan.customers if customers.standing(tx, new.id)]:
            raise InputError(f"the scenario would enrol {taken[0]}, who is a customer already")
    for number, new in enumerate(plan.customers):
        try:
            simulator.enrol(new.id, new.speaker, pin=new.pin, line=new.line, seed=number)
        except InputError as error:
            if not new.optional:
                raise InputError(f"customer {new.id} could not be enrolled: {error}") from None
        if new.is_public:
            ends = simulator.home.now() + PUBLIC_VOICE_LASTS
            Customers(simulator.home, "simulator").edit(new.id, ends=ends)


async def _dial(
    simulator: Simulator,
    plan: ScenarioPlan,
    dialler: AbstractAsyncContextManager[Dial],
    report: Report,
    total: int,
) -> list[CheckResult]:
    """The calls of one check go at once, and the checks go in turn."""
    async with dialler as dial:

        async def place(check: Check, call: PlannedCall) -> Verdict:
            caller = simulator.caller(call.steps(), call.line, call.seed or 0)
            verdict = await dial(caller)
            report(check, SimulatedCall(verdict, [], caller.sides), total)
            return verdict

        return [
            CheckResult(check, await asyncio.gather(*(place(check, call) for call in check.calls)))
            for check in plan.checks
        ]
