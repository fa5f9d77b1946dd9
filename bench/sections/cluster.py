"""Nodes that share a Redis server: how jobs scale with workers, and what each job costs the server."""

import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from bench.daemon import daemon, free_port, running, scratch
from bench.load import crawl, wrk
from bench.table import Row


@contextmanager
def redis() -> Iterator[int]:
    port = free_port()
    with scratch() as folder:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--dir", str(folder)]
        with running([*command, "--appendonly", "yes", "--appendfsync", "always"], port, folder / "log"):
            yield port


def redis_info(port: int, *names: str) -> float:
    """The sum of those figures."""
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile() as answer:
        link.sendall(b"INFO\r\nQUIT\r\n")
        lines = [line.split(":") for line in answer]
    return sum(float(line[1]) for line in lines if line[0] in names)


def jobs_a_second(nodes: int, iterations: int) -> float:
    """The solves are a fixed amount of work, so nodes that took each other's cores would show no gain."""
    with redis() as port, ExitStack() as stack:
        store = ("--store", f"redis://127.0.0.1:{port}")
        front = stack.enter_context(daemon(*store, "--workers", "0"))
        for _ in range(nodes):
            stack.enter_context(daemon(*store, "--workers", "1"))
        count, began = 80 * nodes, time.perf_counter()
        front.send("POST", "/v1/jobs", [crawl(max_iterations=iterations)] * count)
        front.wait_for_jobs()
        elapsed = time.perf_counter() - began
    return count / elapsed


def cost_to_redis() -> Iterator[Row]:
    cpu = ("used_cpu_sys", "used_cpu_user")
    with redis() as port, daemon("--store", f"redis://127.0.0.1:{port}") as node:
        spent, held, began = redis_info(port, *cpu), redis_info(port, "used_memory"), time.perf_counter()
        wrk(node.port, "/v1/jobs", 3)
        node.wait_for_jobs()
        count = node.count_solves()
        yield Row("Small jobs through Redis, one node, end to end", count / (time.perf_counter() - began), "/s")
        yield Row("Redis's CPU time for each", (redis_info(port, *cpu) - spent) / count)
        yield Row("Redis's memory for each", (redis_info(port, "used_memory") - held) / count / 1024, "KB")


def measure() -> Iterator[Row]:
    with daemon() as alone:
        iterations = max(alone.call("POST", "/v1/solve", crawl(time_limit=0.05))["iterations"] for _ in range(5))
    one, two = jobs_a_second(1, iterations), jobs_a_second(2, iterations)
    yield Row("Jobs of 50 ms on two nodes of one worker each", two, "/s", "one node", one, "1.8x")
    yield from cost_to_redis()
