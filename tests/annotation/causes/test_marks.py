import re

from hypothesis import given
from hypothesis import strategies as st

from annotation.causes.marks import labels, merged, runs, tagged

PIECES = [
    "<cause>",
    "</cause>",
    "< CAUSE >",
    "&lt;",
    "&amp;",
    "&",
    "<",
    "cause>",
    "lt;",
    "a",
    " ",
    "😞",
    "<3",
]


def untagged(text):
    """The reading that the docs give: split at the tags, then undo the two escapes in each piece."""
    plain, spans = "", []
    for index, piece in enumerate(re.split(r"</?cause>", text)):
        piece = re.sub(r"&(lt|amp);", lambda found: "<" if found[1] == "lt" else "&", piece)
        spans += [[len(plain), len(plain) + len(piece)]] * (index % 2)
        plain += piece
    return plain, spans


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join), st.data())
def test_tagged_text_gives_back_the_text_and_the_spans(text, data):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    spans = data.draw(st.lists(ends, max_size=4))
    assert untagged(tagged(text, spans)) == (text, merged(spans))


def test_ordinary_text_is_not_escaped():
    assert (
        tagged("Tom & I <3 <b>it</b> <cause>", [[0, 3]]) == "<cause>Tom</cause> & I <3 <b>it</b> &lt;cause>"
    )


def test_two_clicks_and_one_drag_are_the_same_marks():
    assert runs("One. Two. Six.", [[5, 9], [0, 4]]) == runs("One. Two. Six.", [[0, 10]]) == [[0, 9]]


def test_a_sentence_is_a_cause_when_a_span_overlaps_it():
    assert labels([[0, 4], [5, 9], [10, 14]], [[3, 5], [9, 11]]) == [True, False, True]
