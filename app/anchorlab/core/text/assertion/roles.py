"""The roles that a phrase can have in a cue list. docs/reference/cue-lists.md explains each, as a field of the list."""

from enum import IntFlag, auto


class Reach(IntFlag):
    """What a phrase does for one assertion status."""

    NEXT_WORD = auto()  # non-
    NEXT_WORDS = auto()  # not
    NEXT_PHRASE = auto()  # no
    NEXT_LIST = auto()  # denies
    NEXT_CLAUSE = auto()  # do not think
    NEXT_SENTENCE = auto()  # call if
    LABEL = auto()  # Mother:
    PREVIOUS_WORD = auto()  # -free
    PREVIOUS_WORDS = auto()  # precautions
    PREVIOUS_NAME = auto()  # negative
    PREVIOUS_PHRASE = auto()  # was ruled out
    OWN_FIRST_WORDS = auto()  # measles exposure
    OWN_LAST_WORD = auto()  # exposed to measles
    SIGN = auto()  # (-)
    VERDICT = auto()  # unlikely
    ANSWER = auto()  # : none
    BOX = auto()  # [ ]
    SECTIONS = auto()
    DOUBTS_IN = auto()  # a section in which a doubted mention has this status too
    AWAITS = auto()  # monitor (the wound for)
    AWAITED = auto()  # for
    RESUMES = auto()  # to suggest
    OPENING = auto()  # a cue only at the start of a sentence: call
    PROVISIONAL = auto()  # tested for
    CONFIRMED_BY = auto()  # positive
    EXCEPT = auto()  # holds a cue but is none
    UNTIL = auto()  # ends scopes
    BACK_TO = auto()  # ends scopes that run backwards
    PRESUPPOSES = auto()  # progression of
    SPARES_NEXT = auto()  # her
    SPARES_PREVIOUS = auto()  # exacerbation


NEAR = Reach.NEXT_WORD | Reach.NEXT_WORDS
FAR = Reach.NEXT_PHRASE | Reach.NEXT_LIST | Reach.NEXT_CLAUSE | Reach.NEXT_SENTENCE
FORWARD = NEAR | FAR | Reach.AWAITS
BACKWARD = Reach.PREVIOUS_WORD | Reach.PREVIOUS_WORDS | Reach.PREVIOUS_NAME | Reach.PREVIOUS_PHRASE


class Grammar(IntFlag):
    """The part that a phrase plays in its sentence, whatever the status."""

    STOPS = auto()  # but
    SUBJECTS = auto()  # she
    VERBS = auto()  # had
    PREDICATES = auto()  # is seen
    TIMES = auto()  # today
    AND = auto()
    OR = auto()
    STATEMENTS = auto()  # stable
    QUALIFIERS = auto()  # small
    ANNOUNCERS = auto()  # the following
    LINKS = auto()  # of
    FILLERS = auto()  # really
    TESTS = auto()  # antibody
    ABBREVIATIONS = auto()  # approx
    TITLES = auto()  # dr
    AFTER_AGE = auto()  # (mother is 80) years old with


# These parts belong to single words, which keep them inside a longer phrase.
WORD_PARTS = (
    Grammar.LINKS | Grammar.FILLERS | Grammar.TESTS | Grammar.ABBREVIATIONS | Grammar.TITLES | Grammar.AFTER_AGE
)
