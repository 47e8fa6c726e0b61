"""The errors in a staff list, gathered so that all of them can be mended at once."""

from voiceline.ivr.errors import InputError

MOST = 1000
"""Different errors, after which the rest of a list is not read."""

_NAMED = 20


class ListError(InputError):
    def __init__(self, problems: list[str]) -> None:
        super().__init__("; ".join(problems))
        self.problems = problems


class Problems:
    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}

    def add(self, where: str, problem: object) -> None:
        self._places.setdefault(str(problem), []).append(where)
        if len(self._places) >= MOST:
            raise ListError([*self._each(), "the rest of the list was not read"])

    def check(self) -> None:
        if self._places:
            raise ListError(self._each())

    def _each(self) -> list[str]:
        """Rows with the same error share a line."""
        lines = []
        for problem, (first, *others) in self._places.items():
            numbers = "".join(f", {where.rpartition(' ')[2]}" for where in others[:_NAMED])
            more = f" and {len(others) - _NAMED} more" if others[_NAMED:] else ""
            lines.append(f"{first}{numbers}{more}: {problem}" if first else problem)
        return lines
