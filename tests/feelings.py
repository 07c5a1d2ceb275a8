"""Posts whose one cause is easy for a detector to learn."""

from random import Random

from tests.factories import raters_of

CALM = ["We went to town.", "It was a Tuesday.", "The bus was on time.", "I had some toast."]


def posts_with_one_cause(count):
    """(id, sentences, index of the sentence about a feeling)."""
    random = Random(0)
    for number in range(count):
        sentences = random.sample(CALM, 3)
        sentences.insert(
            cause := random.randrange(4), f"I feel so {random.choice(['alone', 'low', 'lost'])}."
        )
        yield f"p{number}", sentences, cause


def mark_the_feelings(study):
    for rater in raters_of(study):
        while task := rater.task():
            start = task["text"].index("I feel")
            rater.put(task, {"spans": [[start, start + 6]]})
