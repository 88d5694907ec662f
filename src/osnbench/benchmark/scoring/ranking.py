"""Ranks by worst-channel AUC, and how far the data can tell the ranks apart."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from osnbench.benchmark.scoring.cohorts import Entry, channel_columns
from osnbench.benchmark.scoring.resampling import Estimate, mean, worst


@dataclass(frozen=True)
class Board:
    channels: list[str]
    aucs: dict[Entry, dict[str, Estimate]]  # of the ranked entries, in every one of `channels`
    unranked: dict[Entry, str]  # with the reason

    @classmethod
    def of(cls, results: Mapping[Entry, Mapping[str, tuple[int, Estimate]]]) -> "Board":
        """Rank the entries that share a test. `results` has each channel's video set and AUC."""
        tests = {
            entry: [(name, videos) for name, (videos, auc) in channels.items() if not auc.undefined]
            for entry, channels in results.items()
        }

        def takers(test: list[tuple[str, int]]) -> list[Entry]:
            return [entry for entry in tests if test and set(test) <= set(tests[entry])]

        # The test that fills most of the table, so one odd entry cannot narrow it for the rest.
        test = max(tests.values(), key=lambda test: (len(takers(test)) * len(test), len(test)))
        channels = [name for name, _ in test]
        aucs = {
            entry: {name: results[entry][name][1] for name in channels} for entry in takers(test)
        }
        unranked = {}
        for entry in (entry for entry in results if entry not in aucs):
            lacking = [name for name, videos in test if (name, videos) not in tests[entry]]
            unranked[entry] = (
                f"not tested on the same videos as the others in {', '.join(lacking)}"
                if lacking
                else "no channel has both classes"
            )
        return cls(channels, aucs, unranked)

    @classmethod
    def averaged(
        cls, boards: Sequence["Board"], average: Callable[[list[Estimate]], Estimate]
    ) -> "Board":
        """Every board counts alike, over the channels that all of them have."""
        channels = [name for name in boards[0].channels if all(name in b.channels for b in boards)]
        aucs: dict[Entry, dict[str, Estimate]] = {}
        unranked = {}
        for entry in dict.fromkeys(e for board in boards for e in (*board.aucs, *board.unranked)):
            if channels and all(entry in board.aucs for board in boards):
                aucs[entry] = {
                    name: average([b.aucs[entry][name] for b in boards]) for name in channels
                }
            else:
                unranked[entry] = "not ranked on every dataset in the same channels"
        return cls(channels, aucs, unranked)

    def rows(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The rows of the ranking table and of the gaps table."""
        worsts = {entry: worst(list(aucs.values())) for entry, aucs in self.aucs.items()}
        means = {entry: mean(list(aucs.values())) for entry, aucs in self.aucs.items()}
        # Rounded, so that the order of a sum cannot break a tie.
        merit = {e: (round(worsts[e].value, 12), round(means[e].value, 12)) for e in self.aucs}
        order = sorted(merit, key=merit.__getitem__, reverse=True)
        leads = {pair: worsts[pair[0]] - worsts[pair[1]] for pair in combinations(order, 2)}
        clear = [pair for pair, lead in leads.items() if lead.interval[0] > 0]
        ranking = []
        for entry in order:
            average = means[entry].columns()
            ranking.append(
                {
                    **entry._asdict(),
                    "rank": 1 + sum(other > merit[entry] for other in merit.values()),
                    "best_rank": 1 + sum(behind == entry for _, behind in clear),
                    "last_rank": len(order) - sum(ahead == entry for ahead, _ in clear),
                    "channels": self.channels,
                    "worst_channel": min(self.channels, key=lambda c: self.aucs[entry][c].value),
                    **worsts[entry].columns(),
                    "mean_auc": average["value"],
                    "mean_ci_low": average["ci_low"],
                    "mean_ci_high": average["ci_high"],
                }
            )
        for entry, reason in self.unranked.items():
            ranking.append({**entry._asdict(), "channels": self.channels, "note": reason})
        gaps = [
            {**ahead._asdict(), **{f"other_{k}": v for k, v in behind._asdict().items()}, **row}
            for (ahead, behind), lead in leads.items()
            for row in (
                {"metric": "worst_auc", **lead.columns()},
                {"metric": "mean_auc", **(means[ahead] - means[behind]).columns()},
                *self._channel_gaps(ahead, behind),
            )
        ]
        return ranking, gaps

    def _channel_gaps(self, ahead: Entry, behind: Entry) -> Iterator[dict[str, Any]]:
        for name in self.channels:
            gap = self.aucs[ahead][name] - self.aucs[behind][name]
            yield {**channel_columns(name), "metric": "auc", **gap.columns()}
