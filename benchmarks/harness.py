"""Timing, memory and the table of results that every benchmark prints."""

import time
import tracemalloc

SURVEY_SIZES = (30, 1000, 10_000)
missed: list[str] = []


def timed(job, seconds=2.0, most=7):
    """The best time of a few runs, and the job's result. A slow job runs once.

    Call `job` once beforehand, on anything small, if it has code to compile or import.
    """
    times = []
    while len(times) < most and sum(times) < seconds:
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def timed_in_turn(*jobs, rounds=15):
    """Each job's best time. They take turns, so that a slow spell of the machine hits all alike."""
    times = [[timed(job, most=1)[0] for job in jobs] for _ in range(rounds)]
    return [min(own) for own in zip(*times, strict=True)]


def peak_memory(job):
    """The most bytes that Python and NumPy hold for `job` at any moment."""
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def heading(title):
    print(f"\n## {title}\n\n| Job | mdskit | Beside | Result | Target | |", flush=True)
    print("| --- | --- | --- | --- | --- | --- |")


def row(job, ours, beside, result, target, met):
    """One line of the table. Give the quality reached beside each time."""
    if not met:
        missed.append(job)
    verdict = "met" if met else "MISSED"
    print(f"| {job} | {ours} | {beside} | {result} | {target} | {verdict} |", flush=True)


def seconds_table(title, columns, rows):
    """For timings that have no target. `rows` gives each name with its times."""
    print(f"\n## {title}\n\n| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for name, seconds in rows:
        print(f"| {name} | {' | '.join(f'{s:.3f}' for s in seconds)} |", flush=True)
