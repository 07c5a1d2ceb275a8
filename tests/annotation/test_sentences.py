import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.corpus.sentences import split_sentences

PIECES = [
    "i",
    "Word",
    "dr.",
    " ",
    " ",
    "\n",
    "\n\n",
    ".",
    "..",
    "?",
    "!",
    '"',
    "😞",
    "♨",
    "e\u0301",
    "שלום",
    "。",
    "\u00a0",
    "http://a.b/c?d",
]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("why me?? i tried.. it hurts .... so much", ["why me??", "i tried..", "it hurts ....", "so much"]),
        ("Nobody came ♨ again. I cried.", ["Nobody came ♨ again.", "I cried."]),
        ("Bad week\nNo sleep.\n\n😞😞", ["Bad week", "No sleep.\n\n😞😞"]),
        ("see https://a.b/c?d=e. dr. lee said 3.5 mg", ["see https://a.b/c?d=e.", "dr. lee said 3.5 mg"]),
        (
            "It shocked me. I said no. Not in May. See no. 5",
            ["It shocked me.", "I said no.", "Not in May.", "See no. 5"],
        ),
        (" 😞 ", ["😞"]),
    ],
)
def test_forum_text_is_split_where_a_reader_would_split_it(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join) | st.text(max_size=60))
def test_no_character_is_lost_or_repeated(text):
    spans = split_sentences(text)
    assert "".join("".join(text[start:end] for start, end in spans).split()) == "".join(text.split())
    assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)
