"""The benchmark's work on the OpenAI Agents SDK, with tracing off. Arguments: EPISODES JOBS."""

import asyncio
import json
import sys

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI, DefaultAioHttpClient

ORDERS = {f"A-{i}": {"account": f"ACC-{i}", "total": 40} for i in range(5)}


@function_tool
async def lookup_order(order: str) -> str:
    """Show an order's account and total."""
    return json.dumps(ORDERS[order])


@function_tool
async def refund(order: str, account: str, amount: float) -> str:
    """Pay money back for an order."""
    return f"refunded {order}"


async def main(episodes: int, jobs: int) -> None:
    set_tracing_disabled(True)
    async with AsyncOpenAI(http_client=DefaultAioHttpClient()) as client:
        agent = Agent(
            name="billing",
            instructions="Look up orders and pay the refunds that you are asked for.",
            tools=[lookup_order, refund],
            model=OpenAIChatCompletionsModel("loopback", client),
        )
        queue = iter(range(episodes))

        async def work() -> None:
            for _ in queue:
                await Runner.run(agent, "Refund the first four orders, then look up the fifth.", max_turns=20)

        await asyncio.gather(*(work() for _ in range(jobs)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2])))
