"""Every comparison within a group, made once, whichever networks then weigh it."""

import numpy as np

from voiceline.dsp.engines.aligned.networks import Runner, evidence_from

FAILED = -1
"""The number of a comparison that could not be made, since the take was too short."""


class Comparisons:
    """`claims`, `kin` and `twins` hold numbers of comparisons. Each engine has a subclass.

    `other_words` holds mean measures, of pairs of templates that differ in their words.
    """

    def __init__(self, group, enrol):
        self.corpus, self.kind = group.corpus, group.kind
        self.customers = [person for person in group.people if person.enrolment]
        self.templates = [enrol(person.enrolment) for person in self.customers]
        self.qualities = [template.qualities for template in self.templates]
        self.measures, self.twins, self.other_words = [], [], []

    def called_by(self, callers):
        self.callers = np.array(callers)
        self.owner = np.array([self.callers == person.name for person in self.customers])

    def evidence(self, voter, trait_gaps):
        """Of each comparison, and then of one that `FAILED`."""
        votes = map(Runner(voter), self.measures.astype(np.float32))
        return np.array([*map(evidence_from, votes, trait_gaps), -1])
