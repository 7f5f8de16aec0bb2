"""The models of the course, each as a function that returns it."""

from pgmnb.examples.causes import diagnosis, fever, professor, spam
from pgmnb.examples.classic import asia
from pgmnb.examples.contexts import five_rules, hiring, job_tree
from pgmnb.examples.continuous import commute, vehicle
from pgmnb.examples.functions import blood_types, or_gate, xor_gate
from pgmnb.examples.hidden import soccer_and_hair, strassen_matrix, swiss_francs
from pgmnb.examples.machine import espresso_machine, heater, pump

__all__ = [
    "asia",
    "blood_types",
    "commute",
    "diagnosis",
    "espresso_machine",
    "fever",
    "five_rules",
    "heater",
    "hiring",
    "job_tree",
    "or_gate",
    "professor",
    "pump",
    "soccer_and_hair",
    "spam",
    "strassen_matrix",
    "swiss_francs",
    "vehicle",
    "xor_gate",
]
