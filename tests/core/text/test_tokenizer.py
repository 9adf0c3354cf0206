import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from anchorlab.core.text import tokenizer

AWKWARD = [
    *"ab1.,:#-*• \t\n\r",
    "\r\n",
    "38.5",
    "é",
    "e\u0301",
    "ß",
    "İ",
    "ς",
    "痛",
    "が",
    "한",
    "दर्द",
    "😀",
    "👩‍⚕️",
    "\u00ad",
]
TEXTS = st.text() | st.lists(st.sampled_from(AWKWARD), max_size=30).map("".join)


@pytest.mark.parametrize(
    ("written", "tokens"),
    [
        ("Temp 38.5. No\nfever", ["temp", "38.5", ".", "no", "fever"]),
        ("a\r\n \r\nb", ["a", "¶", "b"]),
        ("## Plan\n - rest - fluids, dose # 2", ["#", "plan", "•", "rest", "fluids", ",", "dose", "2"]),
        ("con\u00adfused😀ﬁne", ["confused", "fine"]),
        ("头痛。Боль दर्द", ["头", "痛", "。", "боль", "दर्द"]),
    ],
)
def test_text_is_cut_into_words_numbers_and_punctuation(written, tokens):
    assert tokenizer.tokenize(written) == tokens


@given(TEXTS)
def test_spans_are_ordered_and_hold_their_tokens(written):
    spans = list(tokenizer.spans(written))
    for (start, stop), token in zip(spans, tokenizer.tokenize(written), strict=True):
        assert tokenizer.tokenize(written[start:stop]) == [token]
    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)


@given(TEXTS, st.sampled_from(["NFC", "NFD"]))
def test_unicode_form_does_not_matter(written, form):
    assert tokenizer.tokenize(unicodedata.normalize(form, written)) == tokenizer.tokenize(written)


@given(st.lists(st.sampled_from([*AWKWARD, *"ÆøÅñДжΣǅ"])).map("".join))
def test_case_does_not_matter(written):
    assert tokenizer.tokenize(written.upper()) == tokenizer.tokenize(written.lower()) == tokenizer.tokenize(written)


@given(st.characters(categories=["Lu", "Ll", "Lo"]), st.sampled_from(["😀", "👍🏽", "❤️", "🇳🇴"]))
def test_a_letter_of_any_script_is_a_token_and_an_emoji_only_divides(letter, emoji):
    assert tokenizer.tokenize(letter + emoji + letter) == [tokenizer.fold(letter)] * 2


@pytest.mark.parametrize(
    "spellings",
    [
        ["c diff", "C. diff", "C-diff", "C.Diff", "C. DIFF"],
        ["a fib", "A. fib", "A-Fib"],
        ["staph aureus", "Staph. aureus"],
        ["πνευμονία", "ΠΝΕΥΜΟΝΙΑ", "πνευμονια"],
        ["отёк лёгких", "ОТЕК ЛЕГКИХ"],
        ["inme ağrı", "İNME AĞRI"],
        ["حُمَّى", "حمى"],
        ["seen 2150-3-4", "seen [**2150-3-4**]"],
    ],
)
def test_the_usual_spellings_of_a_word_give_the_same_tokens(spellings):
    assert len({tuple(tokenizer.tokenize(spelling)) for spelling in spellings}) == 1


def test_a_dot_after_a_letter_still_ends_a_sentence():
    assert "." in tokenizer.tokenize("No hepatitis C. Diabetes is controlled")


@pytest.mark.parametrize(
    "written", ["胸痛", "2型糖尿病", "アレルギー性鼻炎", "ct检查", "ปวดหัว", "가슴 통증", "côté droit"]
)
def test_tokens_are_joined_as_they_are_written(written):
    assert tokenizer.join_tokens(tokenizer.tokenize(written)) == written


@given(st.lists(st.sampled_from([*"ab1é痛がー한ปัໜ ,。", "38.5", "दर्द"]), max_size=12).map("".join))
def test_joined_tokens_come_apart_again(text):
    tokens = tokenizer.tokenize(text)
    assert tokenizer.with_token_spaces(tokenizer.join_tokens(tokens)).split() == tokens
