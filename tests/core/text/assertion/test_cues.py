import re
from pathlib import Path

import pytest

from anchorlab.core.errors import UserError
from anchorlab.core.text.assertion.cues import builtin_languages, load_cues
from anchorlab.core.text.assertion.roles import Grammar, Reach
from anchorlab.core.text.assertion.status import Assertion

MANUAL = (Path(__file__).parents[4] / "docs" / "reference" / "cue-lists.md").read_text("utf-8")


def test_ten_languages_are_built_in_and_norwegian_has_three_codes():
    assert builtin_languages() == ("da", "de", "en", "es", "fr", "it", "nl", "no", "pt", "sv")
    assert [each.language for each in load_cues(["NB", "nn", "no", " En"], {}).lists] == ["no", "en"]


def test_a_site_list_adds_to_a_language_even_when_saved_with_a_byte_order_mark():
    site = {"ours.toml": '\ufefflanguage = "en"\r\n[negated]\r\nnext_phrase = ["Nix {on|}"]\r\n'}
    [english] = load_cues(["en"], site).lists
    assert {("nix", "on"), ("nix",), ("denies",)} <= set(english.phrases)


def test_the_list_in_the_manual_defines_a_language():
    [example] = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    [polish] = load_cues(["pl"], {"pl.toml": example}).lists
    assert polish.phrases["ojciec", "miał"][Assertion.SOMEONE_ELSE] == Reach.NEXT_PHRASE


def test_the_manual_explains_every_field():
    assert [name for name in (*Reach.__members__, *Grammar.__members__) if f"`{name.lower()}`" not in MANUAL] == []


def test_any_language_code_is_accepted_and_a_name_is_not():
    lists = load_cues(["RU", "en-GB", "spa", "zh_Hant"], {}).lists
    assert [(each.language, bool(each.phrases)) for each in lists] == [
        ("ru", False),
        ("en", True),
        ("es", True),
        ("zh", False),
    ]
    with pytest.raises(UserError, match=r'"Russian" is not a language code.*en, es'):
        load_cues(["Russian"], {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("language = en", "not valid TOML"),
        ("", "name its language"),
        ("language = 3", '"language" must be text'),
        ('language = "en"\nnegated = ["no"]', '"negated" must be a table'),
        ('language = "en"\n[negation]', '"negation" is not a field'),
        ('language = "en"\nnegated.before = []', '"negated.before" is not a field'),
        ('language = "en"\nnegated.answer = "no"', '"negated.answer" must be a list'),
        ('language = "en"\nnegated.answer = ["--"]', "must have 1 to 12 words"),
        ('language = "en"\nnegated.answer = ["{a|b"]', "stray brace"),
        ('language = "en"\nnegated.answer = ["{$kin}"]', r"\$kin"),
        (f'language = "en"\nnegated.answer = ["{"{a|b|c|d|e|f} " * 12}"]', "limit of 40,000"),
    ],
)
def test_a_bad_list_names_its_file_and_the_cause(content, cause):
    with pytest.raises(UserError, match=rf"ours\.toml.*{cause}"):
        load_cues(["en"], {"ours.toml": content})
