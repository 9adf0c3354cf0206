from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from anchorlab.core.text import tokenizer
from anchorlab.core.text.token_stream import build_stream
from anchorlab.core.text.tokenizer import Layout

PARTS = [*"aB1.,#-/|*[]•·–é痛 \t\n\r\x85\u2028\u3000", " ", " ", "coli", "**", "E. "]
NOTES = st.lists(st.text() | st.lists(st.sampled_from(PARTS), max_size=40).map("".join), max_size=6)


@given(NOTES, st.sampled_from([2, 1000]))
def test_the_stream_holds_each_notes_tokens_and_then_an_end(notes, per_step):
    with (
        patch("anchorlab.core.text.chunks.SHORTEST_CUT", 0),
        patch("anchorlab.core.text.token_stream._CHARACTERS_PER_STEP", per_step),
    ):
        stream = build_stream(notes)
    assert stream.layout.tolist() == build_stream(notes).layout.tolist()  # which is too short to be cut
    words = [stream.vocabulary[token] for token in stream.tokens]
    assert stream.vocabulary == sorted({"", *words})
    assert [words[stream.note_start[n] : stream.note_start[n + 1]] for n in range(len(notes))] == [
        [*tokenizer.tokenize(note), ""] for note in notes
    ]


def test_lines_start_after_a_break_a_paragraph_and_a_note():
    stream = build_stream(["a b\nc\n\nd", "e"])
    assert [stream.vocabulary[token] for token in stream.tokens[stream.layout & Layout.NEW_LINE != 0]] == [
        "a",
        "c",
        "d",
        "e",
    ]


def test_progress_counts_every_note():
    done = []
    with patch("anchorlab.core.text.token_stream._CHARACTERS_PER_STEP", 10):
        build_stream(["a b c"] * 5, done.append)
    assert done == [2, 2, 1]


def test_a_token_keeps_its_case_and_what_stood_before_it():
    stream = build_stream(["ALL  Gout - no\t-rash/itch"])
    assert [Layout(int(layout)) for layout in stream.layout[:-1]] == [
        Layout.NEW_LINE | Layout.CAPITALS,
        Layout.SPACES | Layout.CAPITALISED,
        Layout.DASH,
        Layout.NEW_CELL | Layout.MINUS,
        Layout.JOINED,
    ]
