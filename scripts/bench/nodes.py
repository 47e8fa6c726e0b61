"""Two nodes share one PostgreSQL, and one is killed in mid-call.

    python -m scripts.bench.nodes

Each node takes real-time AudioSocket calls and a stream of HTTP claims, with real speech and
the phrase alone. Every verdict that either node gave, by HTTP or on its output, must then be in
the other's log.
"""

import asyncio
import os
import re
import tempfile
from contextlib import ExitStack, suppress
from itertools import cycle
from pathlib import Path

import httpx

from scripts.rigs.audiosocket import Asterisk, port_of
from scripts.rigs.postgres import postgres_server
from scripts.rigs.server import Server, serving
from scripts.rigs.voices import audio, real, saved
from voiceline import Customers, Home, Verifier
from voiceline.ivr.admin.access import Access
from voiceline.store import calls

CALLERS = range(1, 5)
SHARED = "99"  # the ID that both nodes are asked about at once
ANY_PORT = "127.0.0.1:0"


def web_of(node: Server) -> str:
    return re.search(r"http://[\d.]+:\d+", node.wait_for_log("answering web"))[0]


async def dial(node: Server, speaker: int, delay: float) -> Asterisk:
    await asyncio.sleep(delay)
    return await Asterisk(f"{speaker}#", *real(speaker)[5:7]).dial(port_of(node))


async def claim(client: httpx.AsyncClient, node: Server, take: bytes, given: list[dict]) -> None:
    """Claim until the node dies, or for as long as the calls last."""
    with suppress(httpx.TransportError):
        for customer, _ in zip(cycle([SHARED, "404"]), range(2000)):
            url = f"{web_of(node)}/api/customers/{customer}/verify"
            given.append((await client.post(url, files={"take": take})).raise_for_status().json())
            await asyncio.sleep(0.02)


async def run(home: Home, doomed: Server, survivor: Server, stranger: bytes) -> str:
    headers = {"Authorization": f"Bearer {Access(home).add_token('bench', 'admin')}"}
    given: list[dict] = []
    async with httpx.AsyncClient(headers=headers, timeout=60, trust_env=False) as client:
        claims = [
            asyncio.create_task(claim(client, n, stranger, given)) for n in (doomed, survivor)
        ]
        first, cut, *others = (
            asyncio.create_task(dial(node, speaker, delay))
            for node, speaker, delay in zip(
                (doomed, doomed, survivor, survivor), CALLERS, (0, 10, 8, 10), strict=True
            )
        )
        await first
        given.append({"call": first.result().call_id, "decision": "accept"})
        doomed.process.kill()
        before = len(given)
        for call in await asyncio.gather(*others):
            given.append({"call": call.call_id, "decision": "accept"})
        claims[1].cancel()
        await claims[0]

        assert not (await cut).ended, "the kill missed the call"
        for verdict in given:
            logged = await client.get(f"{web_of(survivor)}/api/calls/{verdict['call']}")
            assert logged.json()["decision"] == verdict["decision"], "a verdict was lost or wrong"
    with home.store.reading() as tx:
        judged = [v for v in calls.search(tx, customer=SHARED) if v.reason != "locked"]
    assert len(judged) == Customers(home).show(SHARED).failures, "a failure went uncounted"
    assert len(given) > before + len(others), "the survivor stopped taking claims"
    return f"nothing lost: {before} verdicts before the kill, {len(given) - before} after it"


def main() -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(postgres_server())()
        os.environ |= {"VOICELINE_HOME": str(folder), "VOICELINE_DATABASE_URL": url}
        os.environ["VOICELINE_CHALLENGE"] = "false"  # the delays above suit a call this short
        home = stack.enter_context(Home())
        for customer, speaker in [*((str(speaker), speaker) for speaker in CALLERS), (SHARED, 9)]:
            Verifier(home).enrol(customer, [audio(take) for take in real(speaker)[:5]])
        lines = "--audiosocket", ANY_PORT, "--web", ANY_PORT
        nodes = [stack.enter_context(serving(*lines)) for _ in range(2)]
        stranger = saved(folder / "stranger.wav", real(20)[0]).read_bytes()
        print(asyncio.run(run(home, *nodes, stranger)))


if __name__ == "__main__":
    main()
