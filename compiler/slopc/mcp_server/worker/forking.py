"""The template: a warm process that forks each worker, and never sees a job itself.

An order on its standard input holds two sockets: the worker's channel, and a lifeline.
When the server lets go of that, the template kills the worker and answers with a byte.
Only a parent can kill without a race, since a process id is reused once it is reaped.
"""

import os
import selectors
import signal
import socket
from contextlib import suppress


def become_worker() -> None:
    """Returns in each new worker, with its channel as standard input and output."""
    orders = socket.socket(fileno=0)
    workers: dict[int, int] = {}
    with selectors.PollSelector() as waiting:
        waiting.register(orders, selectors.EVENT_READ)
        while True:
            for ready, _ in waiting.select():
                if ready.fd in workers:
                    waiting.unregister(ready.fd)
                    _end(ready.fd, workers.pop(ready.fd))
                    continue
                ends = socket.recv_fds(orders, 1, 2)[1]
                if not ends:  # The server has gone.
                    for lifeline, worker in workers.items():
                        _end(lifeline, worker)
                    os._exit(0)
                channel, lifeline = ends
                workers[lifeline] = os.fork()
                if workers[lifeline] == 0:
                    os.dup2(channel, orders.detach())
                    os.dup2(channel, 1)
                    for other in (channel, *workers):
                        os.close(other)
                    return
                os.close(channel)
                waiting.register(lifeline, selectors.EVENT_READ)


def _end(lifeline: int, worker: int) -> None:
    os.kill(worker, signal.SIGKILL)
    os.waitpid(worker, 0)
    with suppress(OSError):
        os.write(lifeline, b"k")
    os.close(lifeline)
