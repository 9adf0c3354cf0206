"""The terms that restate an anchor, which the classifier must not see."""

import numpy as np

from anchorlab.core.arrays import Bools
from anchorlab.core.definition import Definition
from anchorlab.core.index import Index
from anchorlab.core.learning.lexicon import Lexicon
from anchorlab.core.learning.structured import structured_pattern
from anchorlab.core.matching import token_ids
from anchorlab.core.patterns import Words, parse


def hidden_terms(index: Index, lexicon: Lexicon, definition: Definition) -> Bools:
    tokens, sources = np.zeros(len(index.stream.vocabulary) + 1, bool), set()
    for text in (*(anchor.text for anchor in definition.anchors), *definition.hidden):
        for pattern in parse(text):
            if isinstance(pattern, Words):
                for token in pattern.tokens:
                    tokens[token_ids(index, token)] = True
            else:
                sources.add(pattern.source)
    structured = [structured_pattern(name).source in sources for name in lexicon.names[len(lexicon.wording) :]]
    return np.concatenate([tokens[lexicon.wording].any(axis=1), np.array(structured, bool)])
