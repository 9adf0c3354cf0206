from tests.core.learning.cohorts import fits, group, learn


def test_another_form_of_a_synonym_is_found_wherever_it_is_written():
    notes = (
        fits()
        | group("noun", 30, "Had a convulsion lasting minutes.", signs=1)
        | group("plural", 15, "Mother describes convulsions overnight.", signs=1)
        | group("other", 15, "Mother describes hiccups overnight.", signs=1)
    )
    learned = learn(notes, "seizure")
    assert learned.strength("plural").min() > learned.strength("other").max()
