"""CPU time, taken side by side so that a busy machine slows every contestant alike."""

import time


def least_cpu_seconds(contestants, rounds=5):
    """The best of several interleaved rounds, for each named function."""
    best = dict.fromkeys(contestants, float("inf"))
    for _ in range(rounds):
        for name, work in contestants.items():
            start = time.process_time()
            work()
            best[name] = min(best[name], time.process_time() - start)
    return best
