from sasi.data.corpus import corpus_path
from sasi.files.reading import read_records

HOSTILE = "Oh wonderful, <img src=x onerror=alert(1)> melted on day one, just what I always wanted."
REVIEWS = [
    *(
        {"text": row["text"], "stars": row["stars"], "product": row["product"]}
        for row in list(read_records(corpus_path()))[:60]
    ),
    {
        "text": f'=1+1, "they" said.\r\n{HOSTILE}',
        "stars": 1,
        "product": '"><script>alert(2)</script>',
        "title": "<b>Bold</b> claims",
    },
]


def answer(session, *answers, audit=False):
    """Answer the next questions, and return them."""
    asked = []
    for said in answers:
        asked.append(session.question(audit))
        session.answer(asked[-1].key, said)
    return asked


def saved(path="labels.csv"):
    return [(row["text"], str(row["label"])) for row in read_records(path)]
