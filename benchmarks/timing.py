import statistics
import time
from collections.abc import Callable

Step = Callable[[], object]


def seconds(step: Step, times: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(times):
        step()
    return (time.perf_counter() - start) / times


def in_turn(ours: Callable[[], float], baseline: Callable[[], float], rounds: int) -> tuple[float, float]:
    """The medians, after a round to warm up. Taking turns lets a machine's drift touch both alike."""
    pairs = [(ours(), baseline()) for _ in range(rounds + 1)][1:]
    return statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs)


def report_ratio(name: str, times: tuple[float, float], target: float | None) -> None:
    report(name, times[0] / times[1], "times", target, f"{times[0] * 1000:.3f} ms against {times[1] * 1000:.3f} ms")


def report(name: str, value: float, unit: str, target: float | None, detail: str = "") -> None:
    outcome = "" if target is None else f"{'met' if value <= target else 'MISSED'}: at most {target:g}"
    print(f"{name:<66} {value:7.2f} {unit:<8} {outcome:<20} {detail}", flush=True)
