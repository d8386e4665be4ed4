"""Bartlett's bounds for one model: with his own constants, and with ours."""

import math

from paperlib.certificates.evidence import Evidence
from paperlib.errors import InputError
from paperlib.inputs.tensors import magnitude
from paperlib.reporting.bound import Bound
from paperlib.weights import margins
from paperlib.weights.normal_form import unit_layers
from paperlib.weights.size_bound import WeightCertificate, certificates_by_counting

THEOREM_1, WEIGHT_SIZE = "Bartlett's Theorem 1", "Weight size"


def bartlett_bounds(evidence: Evidence, delta: float, refusal: str = "") -> list[Bound]:
    """Both bounds, each in the worst counting of the training rows; or the ``refusal``."""
    try:
        if refusal:
            raise InputError(refusal)
        if evidence.classes != 2:
            raise InputError(f"the proof is for two classes; the model has {evidence.classes}")
        layers = unit_layers(evidence.classifier)
        rescale = max(magnitude(evidence.train), magnitude(evidence.test)) > 1
        certificates = certificates_by_counting(
            layers, evidence.train, evidence.y_train, delta, rescale=rescale
        )
    except InputError as error:
        return [Bound.refused(name, str(error)) for name in (THEOREM_1, WEIGHT_SIZE)]
    worst = max(certificates, key=lambda certificate: certificate.bound)
    ours = Bound.on_error(WEIGHT_SIZE, worst.bound, f"{worst.route} route, training set alone")
    try:
        if [layer.activation for layer in layers] != ["tanh", "none"]:
            raise InputError("Theorem 2's explicit form covers one hidden layer of sigmoid units")
        return [Bound.on_error(THEOREM_1, max(map(_by_theorem_1, certificates))), ours]
    except InputError as error:
        return [Bound.refused(THEOREM_1, str(error)), ours]


def _by_theorem_1(certificate: WeightCertificate) -> float:
    """At the certificate's margin, with Theorem 2 for the fat-shattering dimension."""
    # The output's bias is one more base function, which costs a further dimension.
    fat = margins.theorem_2_explicit(certificate.margin / 16, 1, 2, certificate.inputs + 1)
    delta = certificate.delta * math.exp(-certificate.penalty)
    return certificate.training_term + margins.theorem_1_gap(fat, certificate.examples, delta)
