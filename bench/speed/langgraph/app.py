"""The benchmark's work as a bare graph on LangGraph, with no checkpointer. Arguments: EPISODES JOBS."""

import asyncio
import json
import sys

from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from openai import DefaultAioHttpClient

ORDERS = {f"A-{i}": {"account": f"ACC-{i}", "total": 40} for i in range(5)}


@tool
async def lookup_order(order: str) -> str:
    """Show an order's account and total."""
    return json.dumps(ORDERS[order])


@tool
async def refund(order: str, account: str, amount: float) -> str:
    """Pay money back for an order."""
    return f"refunded {order}"


async def route(state: MessagesState) -> str:
    """A plain function would be run in a thread."""
    return tools_condition(state["messages"])


async def main(episodes: int, jobs: int) -> None:
    async with DefaultAioHttpClient() as client:
        model = ChatOpenAI(model="loopback", http_async_client=client).bind_tools([lookup_order, refund])

        async def billing(state: MessagesState) -> MessagesState:
            return {"messages": [await model.ainvoke(state["messages"])]}

        builder = StateGraph(MessagesState)
        builder.add_node("billing", billing)
        builder.add_node("tools", ToolNode([lookup_order, refund]))
        builder.add_edge(START, "billing")
        builder.add_conditional_edges("billing", route)
        builder.add_edge("tools", "billing")
        graph = builder.compile()
        queue = iter(range(episodes))

        async def work() -> None:
            for _ in queue:
                task: MessagesState = {
                    "messages": [
                        SystemMessage("Look up orders and pay the refunds that you are asked for."),
                        HumanMessage("Refund the first four orders, then look up the fifth."),
                    ]
                }
                await graph.ainvoke(task)

        await asyncio.gather(*(work() for _ in range(jobs)))


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]), int(sys.argv[2])))
