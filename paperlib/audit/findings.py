"""The findings of ``paperlib cover``: the cover's answers, with each point under its own name."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paperlib.audit.labelled import Labelled
from paperlib.audit.twins import Twins, find_twins
from paperlib.audit.user_data import UserData
from paperlib.cover.complexity import measure_cover
from paperlib.cover.result import Cover
from paperlib.inputs.cells import as_written
from paperlib.inputs.identifiers import holds_row_names
from paperlib.inputs.sample import Sample, as_sample
from paperlib.inputs.scaling import Scale
from paperlib.neighbors.gap import separation_gap
from paperlib.reporting.progress import progress_in_shares
from paperlib.reporting.summary import Line, Lines, Summary, for_json, listed
from paperlib.system.devices import Device

_SUSPECTS_SHOWN, _GROUPS_SHOWN, _MEMBERS_SHOWN = 10, 3, 4  # in the summary
_NEXT_SHOWN = 3  # of the points just below the suspects
_MOST_PAIRED = 60_000  # points in a set whose closest pair is found by default


class Point(NamedTuple):
    """A point of the user's data. ``row`` counts from 0 within its part."""

    part: Labelled
    row: int
    label: Any
    name: str

    def __str__(self) -> str:
        return f"{self.name} ({self.label})"


class Suspect(NamedTuple):
    """A point whose label is doubtful, the class that it looks like, and the doubt from 0 to 1."""

    point: Point
    nearest_label: Any
    score: float

    def __str__(self) -> str:
        return f"{self.point} looks like {self.nearest_label}, score {self.score:.2f}"


def _under(heading: Line, texts: Iterable[str]) -> Lines:
    lines = [("", text) for text in texts]
    return [heading, *lines] if lines else []


@dataclass(frozen=True, repr=False)
class Findings(Summary):
    """A user's data set with its cover."""

    data: UserData
    cover: Cover
    sample: Sample
    device: Device
    exact: bool

    @property
    def noun(self) -> str:
        """What the user calls a point."""
        return self.sample.noun()

    @cached_property
    def _ids(self) -> list[np.ndarray | None]:
        """For each set, the cells of the identifier that tells its rows apart best."""
        names = self.sample.identifiers[:1]
        return [
            part.x[names[0]].to_numpy(object) if names and names[0] in part.x else None
            for part in self.data.parts
        ]

    def _id(self, place: int, row: int) -> str:
        ids = self._ids[place]
        return "" if ids is None or pd.isna(ids[row]) else as_written(ids[row])

    def point(self, in_test: bool, row: int) -> Point:
        """Name a row as the user would. Without a test set, every row is a training row."""
        place = int(in_test and self.data.test is not None)
        part, own_id = self.data.parts[place], self._id(place, row)
        name = part.name(row)
        if self.data.test:
            name = f"test {name}" if in_test else f"train {name}"
        if own_id:
            column = self.sample.identifiers[0]
            name += f", {'named' if holds_row_names(column) else column} {own_id}"
        return Point(part, int(row), self.sample.labels[place][row].item(), name)

    @property
    def all_pairs_seen(self) -> bool:
        """Whether :attr:`closest_pair` is that of all points, and not only of the measured ones."""
        is_whole = self.cover.n_measured == self.cover.n_test
        return self.exact or (is_whole and self.cover.n_train <= _MOST_PAIRED)

    @cached_property
    def closest_pair(self) -> tuple[float, Point, Point]:
        """The closest two points with different labels, in or across the sets, in the cube."""
        if self.twins.conflicts:
            first, *others = self.members(self.twins.conflicts[0])
            return 0.0, first, next(point for point in others if point.label != first.label)
        cover, rivals = self.cover, self.cover.distances.copy()
        rivals[np.arange(len(rivals)), cover.codes] = np.inf
        place, rival = np.unravel_index(rivals.argmin(), rivals.shape)
        ends = self.point(True, cover.rows[place]), self.point(False, cover.neighbors[place, rival])
        pairs = [(float(rivals.min()), *ends)]
        if self.all_pairs_seen and (self.data.test or len(self.sample.left_out)):
            for in_test, x in enumerate(self.sample.sets):
                y = self.sample.labels[in_test]
                with progress_in_shares("Finding the closest pair") as bar:
                    gap = separation_gap(x, y, device=self.device, progress=bar.update)
                first, second = (self.point(bool(in_test), row) for row in gap.pair)
                pairs.append((gap.distance / self.sample.divisor, first, second))
        return min(pairs, key=lambda pair: pair[0])

    @cached_property
    def twins(self) -> Twins:
        """The groups of equal points, for :meth:`members`."""
        return find_twins(self.sample)

    def members(self, group: np.ndarray) -> list[Point]:
        """The points of a group, whose rows count on from the training set into the test set."""
        n_train = len(self.sample.sets[0])
        return [
            self.point(False, row) if row < n_train else self.point(True, row - n_train)
            for row in group
        ]

    def suspicious(self, count: int | None = None) -> list[Suspect]:
        """The points that count as suspicious, or the first few of them."""
        return self._named(self.cover.answers.ranking.head(self.cover.n_suspects)[:count])

    def next_in_line(self) -> list[Suspect]:
        """The first few that do not count, as far as their label is less likely than not."""
        answers = self.cover.answers
        rows = answers.ranking[self.cover.n_suspects :].head(_NEXT_SHOWN)
        return self._named(rows[rows.score > 0.5]) if answers.informed else []

    def _named(self, rows: pd.DataFrame) -> list[Suspect]:
        return [
            Suspect(self.point(row.set == "test", row.row), row.nearest_label, row.score)
            for row in rows.itertuples()
        ]

    def suspects(self) -> pd.DataFrame:
        """``Cover.suspects`` with the user's row numbers, and any ids or file names."""
        table, parts = self.cover.suspects(), self.data.parts
        places = list(zip((table["set"] == "test").astype(int), table["row"], strict=True))
        numbers = [part.number(np.arange(len(part.y))).tolist() for part in parts]
        table["row"] = [numbers[place][row] for place, row in places]
        if self.sample.identifiers:
            table["id"] = [self._id(*place) for place in places]
        if parts[0].files:
            table["file"] = [parts[place].name(row) for place, row in places]
        table["suspect"] = table.pop("suspect")  # it comes last
        return table

    @property
    def _reading_notes(self) -> list[str]:
        parts, names = self.data.parts, ("Training set: ", "Test set: ")
        notes = [
            note if all(note in other.notes for other in parts) else name + note
            for name, part in zip(names, parts, strict=False)
            for note in part.notes
        ]
        return list(dict.fromkeys(notes))

    def reading(self) -> Lines:
        """What was measured, and every step that led there from the file."""
        steps = [*self._reading_notes, *self.sample.steps]
        if self.sample.identifiers:
            steps.append("To measure a column that only looks like an identifier, pass --keep.")
        columns = [("Columns", listed(self.sample.columns, 40))] if self.sample.columns else []
        return [*columns, *(("Reading", step) for step in steps)]

    def _suspect_lines(self) -> Lines:
        shown = self.suspicious(_SUSPECTS_SHOWN)
        count = f"{len(shown)} of {self.cover.n_suspects:,} shown; --suspects FILE.csv lists all"
        lines = _under(("Most suspicious", count), map(str, shown))
        if len(shown) == self.cover.n_suspects:
            below = ("Next in line", "these fall short of being suspects")
            lines += _under(below, map(str, self.next_in_line()))
        return lines

    def _group_lines(self, heading: str, groups: list[np.ndarray]) -> Lines:
        texts = []
        for group in groups[:_GROUPS_SHOWN]:
            texts.append(" = ".join(map(str, self.members(group[:_MEMBERS_SHOWN]))))
            if len(group) > _MEMBERS_SHOWN:
                texts[-1] += f" = {len(group) - _MEMBERS_SHOWN:,} more"
        count = f"{len(texts)} of {len(groups):,} group(s) shown; --json lists all"
        return _under((heading, count), texts)

    def _pair_line(self) -> Line:
        distance, first, second = self.closest_pair
        verdict = f"one {self.noun} under two labels: the gap is 0, and the paper's bounds are void"
        if distance:
            verdict = f"{distance:.4g} apart"
        if distance and not self.all_pairs_seen:
            verdict += ". Not all pairs were tried, and --exact may find a closer one"
        return "Closest pair", f"{first} and {second}, {verdict}"

    def lines(self) -> Lines:
        cover, answers = self.cover, self.cover.answers
        return [
            *(("Note", warning) for warning in (*answers.warnings, *cover.warnings)),
            ("Data", cover.data_text),
            *self.reading(),
            ("Scaling", cover.scaling),
            answers.majority_line(),
            *answers.error_lines(),
            answers.suspects_line(),
            *self._suspect_lines(),
            self._pair_line(),
            *self._group_lines("Under two labels", self.twins.conflicts),
            answers.more_data_line(),
            *cover.measure_lines(),
            *self._group_lines("Copies", self.twins.copies),
        ]

    def to_dict(self) -> dict[str, Any]:
        """The cover's fields, the columns, the closest pair and the copies, ready for JSON."""
        content, (distance, *pair) = self.cover.to_dict(), self.closest_pair
        own = {
            "notes": [*content["notes"], *self._reading_notes],
            "columns": self.sample.columns or None,
            "closest_pair": {
                "distance": distance,
                "points": [point.name for point in pair],
                "labels": [point.label for point in pair],
                "exact": self.all_pairs_seen or not distance,
            },
            "conflicts": [
                {"labels": [p.label for p in points], "points": [p.name for p in points]}
                for points in map(self.members, self.twins.conflicts)
            ],
            "copies": [
                {"label": points[0].label, "points": [point.name for point in points]}
                for points in map(self.members, self.twins.copies)
            ],
        }
        return content | dict(for_json(own))


def assess(
    data: UserData,
    *,
    scale: Scale = "auto",
    weighted: bool = False,
    exact: bool = False,
    device: Device = None,
) -> Findings:
    """Measure a user's data."""
    train = data.train
    x_test, y_test = (data.test.x, data.test.y) if data.test else (None, None)
    sample = as_sample(
        train.x, train.y, x_test, y_test, scale, train.keep, train.group, train.of_pictures
    )
    cover = measure_cover(sample, weighted=weighted, exact=exact, device=device)
    return Findings(data, cover, sample, device, exact)
