"""The results as a Markdown table, and the goals that they miss."""

from collections.abc import Callable, Iterator, Mapping

from cases import Size
from measuring import Result

Results = Mapping[Size, Result]

LEAST_LEAD, MOST_ADDED, MOST_GROWTH = 2, 0.05, 12
COLUMNS = (
    "feature",
    "usual input",
    "C++, ms",
    "Python adds",
    "command, ms",
    "growth",
    "peer",
    "C++, times its speed",
    "command, times its speed",
)


def _lead(way: str, result: Result) -> float | None:
    peers = result.peers if way == "C++" else result.programs
    return min(peers.values()) / result.ours[way] if peers else None


def _added(results: Results) -> float | None:
    usual = results["usual"].ours if "usual" in results else {}
    return usual["Python"] / usual["C++"] - 1 if "Python" in usual else None


def _growth(results: Results) -> float | None:
    """The most by which any way's time grows, for exactly ten times the input."""
    if not {"usual", "large"} <= results.keys() or not results["usual"].ours:
        return None
    usual, large = results["usual"], results["large"]
    most = max(large.ours[way] / seconds for way, seconds in usual.ours.items())
    return most * 10 * usual.amount / large.amount


def _number(value: float | None, digits: int = 2) -> str:
    if value is None:
        return "-"
    return f"{value:.0f}" if value >= 10 ** (digits - 1) else f"{value:#.{digits}g}".rstrip(".")


def _each(results: Results, figure: Callable[[Result], float | None]) -> str:
    values = [figure(result) for result in results.values()]
    return " / ".join(map(_number, values)) if any(values) else ""


def _milliseconds(way: str, result: Result) -> float | None:
    return 1000 * result.ours[way] if way in result.ours else None


def _line(cells: tuple[str, ...]) -> str:
    return f"| {' | '.join(cells)} |"


def header() -> str:
    return f"{_line(COLUMNS)}\n{_line(('---',) * len(COLUMNS))}"


def row(feature: str, results: Results) -> str:
    added, growth = _added(results), _growth(results)
    fastest = {
        min(peers, key=peers.__getitem__).split(",")[0]
        for result in results.values()
        for peers in (result.peers, result.programs)
        if peers
    }
    return _line(
        (
            feature,
            results["usual"].input if "usual" in results else "",
            _each(results, lambda result: _milliseconds("C++", result)),
            "" if added is None else f"{round(100 * added)}%",
            _each(results, lambda result: _milliseconds("command", result)),
            "" if growth is None else f"{growth:.1f}",
            ", ".join(sorted(fastest)),
            _each(results, lambda result: _lead("C++", result)),
            _each(results, lambda result: _lead("command", result)),
        )
    )


def gaps(feature: str, results: Results) -> Iterator[tuple[float, str]]:
    """Each missed goal, after the factor by which it is missed."""
    for size, result in results.items():
        for way in ("C++", "command"):
            if (lead := _lead(way, result)) and lead < LEAST_LEAD:
                yield LEAST_LEAD / lead, f"{feature}: {way} is {lead:.2f}x its peer on {size} input"
    if (added := _added(results)) and added > MOST_ADDED:
        yield (1 + added) / (1 + MOST_ADDED), f"{feature}: Python adds {added:.0%}"
    if (growth := _growth(results)) and growth > MOST_GROWTH:
        yield growth / MOST_GROWTH, f"{feature}: ten times the input takes {growth:.1f}x the time"
