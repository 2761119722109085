from sasi.data.corpus import corpus_path
from sasi.files.reading import read_records

HOSTILE = "Oh wonderful, <svg onload=alert(1)> melted on day one, just what I always wanted."
REVIEWS = [
    *(
        {"text": row["text"], "stars": row["stars"], "product": row["product"]}
        for row in [row for row in read_records(corpus_path()) if len(row["text"]) < 200][:60]
    ),
    {
        "text": f'=1+1, "they" said.\r\n{HOSTILE}',
        "stars": 1,
        "product": '"><script>alert(2)</script>',
        "title": "<b>Bold</b> claims",
    },
]

LOST = "Thanks so much for losing my suitcase, that was really a lovely surprise."
LONG_NAME = "Northwind Travel Deluxe Hard Shell Spinner Suitcase with Four Wheels and a Lock, " * 3
TICKETS = [
    {"text": text, "product": product, "date": f"2024-03-{day:02}", "id": f"T{day}"}
    for day, (text, product) in enumerate(
        [
            (LOST, LONG_NAME + "red"),
            (LOST, LONG_NAME + "blue"),
            (f"I landed in Oslo at noon, and then I waited by the belt until dark. {LOST}", "Air"),
            ("Way to go, you&#39;ve cancelled my flight <b>again</b>. Brilliant.", "Air"),
            ("There is a long way still to go, but the crew was kind.", "Air"),
            ("The subway to Gotham was on time, and I can’t complain.", "Rail"),
            ("I just love sitting in a tunnel for three hours. Best day ever!", "Rail"),
            ("Oh great, no seat. " + "The train was full from end to end. " * 20 + "Fin.", "Rail"),
        ],
        1,
    )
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
