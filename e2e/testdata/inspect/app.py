"""Lists the logs in a folder and opens each with Inspect's own reader, then prints what it found as JSON."""

import json
import sys

from inspect_ai.event import SpanBeginEvent, ToolEvent
from inspect_ai.log import EvalLogInfo, EvalSample, list_eval_logs, read_eval_log, read_eval_log_sample


def describe_sample(sample: EvalSample) -> dict[str, object]:
    agents = {event.id: event.name for event in sample.events if isinstance(event, SpanBeginEvent)}
    return {
        "id": sample.id,
        "input": sample.input,
        "answer": sample.output.completion,
        "messages": len(sample.messages),
        "scores": {name: score.value for name, score in (sample.scores or {}).items()},
        "metadata": sample.metadata,
        "calls": [
            {
                "agent": agents[event.span_id or ""],
                "tool": event.function,
                "args": event.arguments,
                "error": event.error.message if event.error else "",
            }
            for event in sample.events
            if isinstance(event, ToolEvent)
        ],
    }


def describe(listed: EvalLogInfo) -> dict[str, object]:
    header, whole = read_eval_log(listed, header_only=True), read_eval_log(listed)
    assert header.results and whole.samples and not header.samples
    assert header.eval == whole.eval and header.results == whole.results
    assert read_eval_log_sample(listed, whole.samples[-1].id).input == whole.samples[-1].input
    return {
        "task": listed.task,
        "run": listed.task_id,
        "status": header.status,
        "model": header.eval.model,
        "total": header.results.total_samples,
        "means": {score.name: score.metrics["mean"].value for score in header.results.scores},
        "samples": [describe_sample(sample) for sample in whole.samples],
    }


if __name__ == "__main__":
    print(json.dumps([describe(listed) for listed in list_eval_logs(sys.argv[1])]))
