"""Maps of a cohort: clusters, their words, and how far a word can be trusted in each."""
