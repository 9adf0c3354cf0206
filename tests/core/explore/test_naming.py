import numpy as np
import scipy.sparse as sp

from anchorlab.core.explore.cluster_words import CloudTerm
from anchorlab.core.explore.naming import cluster_names
from anchorlab.core.knowledge.ontology import Ontology


def cloud(*labels, share=0.9):
    return [CloudTerm(label, label, label, 10 - rank, share * 0.9**rank, 0) for rank, label in enumerate(labels)]


def test_a_name_says_each_thing_once_and_in_its_fuller_form():
    clouds = [cloud("pleural", "effusions", "pleural effusion", "blunted", "blunting"), [], cloud("rash", share=0.1)]
    assert cluster_names(clouds) == ["pleural effusion, blunted", "", "mixed: rash"]


def test_two_words_that_go_together_are_joined():
    shares = {"left": 1, "pneumonia": 0.4, "left pneumonia": 0.2}
    terms = [CloudTerm(label, label, label, share**2, share, 0) for label, share in shares.items()]
    assert cluster_names([terms]) == ["left pneumonia"]


def test_two_clusters_do_not_share_a_name():
    assert cluster_names([cloud("pain"), cloud("pain", "painful knee")]) == ["pain", "painful knee"]


def test_a_finding_goes_before_a_word_that_is_written_more():
    ontology = Ontology("test", np.array([0]), np.zeros((1, 1)), ["deafness; hearing loss"], sp.csr_array((1, 1)))
    terms = cloud("battery", "flat", "shouts", "deaf")
    assert cluster_names([terms, cloud("drip", "dementia")]) == ["battery, flat, shouts", "dementia, drip"]
    assert cluster_names([terms], ontology) == ["deaf, battery, flat"]
