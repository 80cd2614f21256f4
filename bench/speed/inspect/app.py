"""The benchmark's work on Inspect AI, with a log but no display or live view. Arguments: EPISODES JOBS."""

import json
import sys

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, system_message, use_tools
from inspect_ai.tool import Tool, tool

ORDERS = {f"A-{i}": {"account": f"ACC-{i}", "total": 40} for i in range(5)}


@tool
def lookup_order() -> Tool:
    async def execute(order: str) -> str:
        """Show an order's account and total.

        Args:
            order: Its id.
        """
        return json.dumps(ORDERS[order])

    return execute


@tool
def refund() -> Tool:
    async def execute(order: str, account: str, amount: float) -> str:
        """Pay money back for an order.

        Args:
            order: Its id.
            account: To whom.
            amount: How much.
        """
        return f"refunded {order}"

    return execute


def main(episodes: int, jobs: int) -> None:
    task = inspect_ai.Task(
        dataset=[Sample("Refund the first four orders, then look up the fifth.") for _ in range(episodes)],
        solver=[
            system_message("Look up orders and pay the refunds that you are asked for."),
            use_tools(lookup_order(), refund()),
            generate(),
        ],
    )
    inspect_ai.eval(
        task,
        model="openai/loopback",
        model_args={"responses_api": False},
        max_connections=jobs,
        display="none",
        score=False,
        ctl_server=False,
        log_realtime=False,
        log_model_api=False,
    )


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]))
