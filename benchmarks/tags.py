"""`enhanced-knn` on texts that their own tags label, and the tags that go together.

python -m benchmarks.tags [CORPORA_DIR]
"""

from dataclasses import replace

from benchmarks.common import CORPORA, table
from sasi.data.corpus import read_corpus
from sasi.evaluation.evaluate import evaluate
from sasi.papers import tag_study as related_tags
from sasi.papers.tag_study import Binary, MultiClass, Trial
from sasi.papers.tags import TagChoice, label_by_tags
from sasi.reports.tables import with_error
from sasi.training.plan import Plan

CHOICES = {
    # Nearly every #not or #yeahright there has #sarcasm beside it.
    "tweets-hashtags": TagChoice(kinds=["hashtags"], min_count=50, per_class=200, several="rarest"),
    "tweets-emoji": TagChoice(per_class=500),
    "tweets-sentiment": TagChoice(kinds=["smileys"], min_count=50, per_class=200),
}
PUBLISHED = {"unit_length": False}
PEERS = {"raw distance": Plan("enhanced-knn", PUBLISHED), "naive-bayes": Plan("naive-bayes")}
PAIRS = 5


def tables(corpus, choice):
    labels = label_by_tags(corpus, choice)
    dataset = labels.dataset()
    print("\n" + ", ".join(f"{tag} {rows}" for tag, rows in labels.kept.most_common()))
    scores, peers = MultiClass.of(dataset, Trial()), evaluate(PEERS, dataset, folds=Trial.folds)
    many = scores.table()
    many.rows.extend([n, *(with_error(peers[n], f) for f in scores.chance())] for n in PEERS)
    yield many

    binary = Binary.of(dataset, Trial()).table()
    _, *means = Binary.of(dataset, Trial(settings=PUBLISHED)).table().rows[-2]
    binary.rows.append(["mean, raw distance", *means])
    yield binary

    labels = label_by_tags(corpus, replace(choice, per_class=TagChoice.per_class))
    yield related_tags.cooccurrence_table(related_tags.cooccurrences(labels)[:PAIRS])
    yield related_tags.overlap_table(related_tags.overlaps(labels.dataset(), PAIRS))


if __name__ == "__main__":
    for name, choice in CHOICES.items():
        print(f"\n## {name}")
        for each in tables(read_corpus(CORPORA / f"{name}.jsonl"), choice):
            table(each.title, each.headings, each.rows)
