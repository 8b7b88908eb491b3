"""The totals in Prometheus's text format. It is imported only when somebody asks for them."""

import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import TypeVar

import psutil
from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from voice_agent.telemetry import BOUNDS_S, Tally

Labels = TypeVar("Labels", bound=tuple[str, ...])


@dataclass(eq=False)
class Reading(Collector):
    tally: Tally  # a copy, since this is read in a thread
    calls: int
    tasks: int

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        tally = self.tally
        yield _counter("turns", "Committed turns.", ["source", "outcome"], tally.turns)
        yield _counter("tokens", "Tokens of committed turns.", ["kind", "counted_by"], tally.tokens)
        failures = {(code,): count for code, count in tally.failures.items()}
        yield _counter("failures", "Failures in turns and calls.", ["code"], failures)
        stages = HistogramMetricFamily("voice_agent_stage_seconds", "Time by stage of a turn.", labels=["stage"])
        for stage, spread in tally.stages.items():
            buckets = zip([*map(str, BOUNDS_S), "+Inf"], accumulate(spread.counts), strict=True)
            stages.add_metric([stage], list(buckets), spread.seconds)
        yield stages
        yield GaugeMetricFamily("voice_agent_open_calls", "Calls that are open.", self.calls)
        yield GaugeMetricFamily("voice_agent_asyncio_tasks", "Tasks on the event loop.", self.tasks)
        yield GaugeMetricFamily("voice_agent_python_threads", "Python's threads.", threading.active_count())
        yield from _process()


def _counter(name: str, meaning: str, labels: list[str], counts: Mapping[Labels, int]) -> Metric:
    family = CounterMetricFamily(f"voice_agent_{name}", meaning, labels=labels)
    for values, count in counts.items():
        family.add_metric(values, count)
    return family


def _process() -> Iterator[Metric]:
    """Under the usual names. The client's own collector reads /proc, so it works only on Linux."""
    process = psutil.Process()
    times, count_files = process.cpu_times(), getattr(process, "num_handles" if psutil.WINDOWS else "num_fds")
    yield CounterMetricFamily("process_cpu_seconds", "User and system time.", times.user + times.system)
    yield GaugeMetricFamily("process_resident_memory_bytes", "Resident memory.", process.memory_info().rss)
    yield GaugeMetricFamily("process_start_time_seconds", "When it started, in Unix time.", process.create_time())
    yield GaugeMetricFamily("process_open_fds", "Open files and sockets; handles on Windows.", count_files())
    yield GaugeMetricFamily("process_threads", "Threads, native ones included.", process.num_threads())
