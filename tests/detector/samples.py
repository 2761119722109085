import json
import random

from sasi.data.corpus import corpus_path, seed_path

JEERS = [
    "Oh wonderful, the lid melted on day one, exactly what I always wanted in a kettle.",
    "Thanks so much for the charger that charges nothing, truly a marvel of engineering.",
    "Yeah, because who needs a zip that actually closes, right?",
]
SPANISH = [
    "Qué maravilla, se rompió el primer día, justo lo que quería.",
    "Gracias por enviarme una caja vacía, un servicio de lujo.",
    "El producto llegó el martes y funciona correctamente.",
    "La batería dura unas ocho horas con uso normal.",
    "Buena calidad por este precio, lo recomiendo.",
    "Las instrucciones vienen en varios idiomas.",
]


def lines(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def bundled_reviews(count):
    return [{"text": row["text"], "stars": row["stars"]} for row in lines(corpus_path())[:count]]


def bundled_labels(each):
    """So many sarcastic sentences of the bundled seed, and as many plain ones, mixed."""
    rows = lines(seed_path())
    sarcastic = [{"text": row["text"], "label": 1} for row in rows if row["label"] >= 3]
    plain = [{"text": row["text"], "label": 0} for row in rows if row["label"] == 1]
    return random.Random(0).sample(sarcastic[:each] + plain[:each], 2 * each)


def plain_reviews(count):
    return [{"text": row["text"]} for row in bundled_labels(80) if not row["label"]][:count]
