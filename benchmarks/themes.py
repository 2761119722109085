"""How well the summary's themes agree with people's, on airline tweets.

python -m benchmarks.themes [CORPORA_DIR]

Purity is the share of texts that carry their group's commonest annotated theme. Chance is the same
groups, shuffled. The texts that fit no theme count as one group.
"""

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

import sasi
from benchmarks.common import table
from benchmarks.feedback import rows_of
from sasi.summary.themes import OTHER

SHUFFLES = 1000
# A slip upstream wrote themes' names into some texts, at times in the middle of a word.
LEAKS = ("Late Flight", "Cancelled Flight", "Flight Booking Problem")


def purity(truth, groups):
    return contingency_matrix(truth, groups).max(axis=0).sum() / len(truth)


def measured(name, entries, topics):
    entries = [e for e in entries if e.record.get("theme") not in (None, "Can't Tell")]
    truth, groups = [e.record["theme"] for e in entries], np.array(topics.names(entries))
    random = np.random.default_rng(0)
    chance = [purity(truth, random.permutation(groups)) for _ in range(SHUFFLES)]
    return [
        name,
        len(entries),
        f"{np.mean(groups != OTHER):.0%}",
        f"{purity(truth, groups):.2f}",
        f"{np.mean(chance):.2f} ± {np.std(chance):.2f}",
        f"{adjusted_mutual_info_score(truth, groups):.2f}",
    ]


def main():
    rows = rows_of("airlines")
    names = {*LEAKS, *(row["theme"] for row in rows if row.get("theme"))}
    found = sasi.find([row for row in rows if not any(name in row["text"] for name in names)])
    topics = found.summary().details.topics
    flagged = [finding.entry for finding in found.read if finding.predicted == 1]
    every = [finding.entry for finding in found.read]
    table(
        f"{len(topics.found)} themes from {len(flagged)} flagged of {len(every):,} tweets",
        ["texts", "annotated", "in a theme", "purity", "by chance", "AMI (0 by chance)"],
        [measured("flagged", flagged, topics), measured("all", every, topics)],
    )


if __name__ == "__main__":
    main()
