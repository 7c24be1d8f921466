"""Takes one job from the server, and reports how it ended."""

import gc
import os
import signal
import sys
import traceback
from importlib import import_module

from slop_runtime.base.errors import RunError
from slopc.mcp_server import wire
from slopc.mcp_server.wire import Message
from slopc.mcp_server.worker import confinement
from slopc.mcp_server.worker.channel import Channel
from slopc.mcp_server.worker.tasks import Job
from slopc.source.deep_stack import on_large_stack
from slopc.source.diagnostics import CompileError


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server decides when this ends.
    gc.disable()  # Loading makes no garbage, and looking for some delays the next call.
    for module in ("slopc.slop", "slopc.slang", "slopc.codegen"):
        import_module(module)
    if wire.FORKING in sys.argv:
        from slopc.mcp_server.worker import forking, rehearsal

        rehearsal.rehearse()
        forking.become_worker()
    gc.freeze()
    gc.enable()
    channel = Channel()
    details = channel.await_job()
    confinement.cap_processor_time(details["limits"]["seconds"])
    confinement.cap_memory(details["memory_mb"])
    confinement.cap_disk()
    job = Job(details, channel)
    try:
        # One large stack for the whole job: a second might not fit under the cap.
        report = on_large_stack(lambda: _report_of(job))
        job.count_output(report)
    except RunError as error:
        report = {"error": wire.error_report(error)}
    except MemoryError:
        report = {"error": job.out_of_memory().as_json()}
    except Exception as fault:
        traceback.print_exc()  # For the operator: the client keeps it in the server's log.
        words = (
            f"slopc met a fault of its own ({fault}): the server's log has the details"
        )
        report = {"error": wire.error_report(RunError(words))}
    channel.send({"end": report})
    os._exit(0)


def _report_of(job: Job) -> Message:
    try:
        report: Message = getattr(job, job.details["task"])()
    except CompileError as failure:
        found = job.described(failure.diagnostics)
        return {"error": found[0], **({"diagnostics": found} if found[1:] else {})}
    return report


if __name__ == "__main__":
    main()
