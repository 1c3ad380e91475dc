"""Probabilities and normal scores, in arrays too short to be worth the import of SciPy."""

from __future__ import annotations

import math
from statistics import NormalDist

import numpy as np

from geomdsl.inference.numeric.operations import Array


def normal_probability(score: Array) -> Array:
    return np.vectorize(math.erfc, otypes=[float])(-score / math.sqrt(2)) / 2


def normal_score(probability: Array) -> Array:
    return np.vectorize(NormalDist().inv_cdf, otypes=[float])(np.clip(probability, 1e-15, 1 - 1e-15))


def normal_density(score: Array) -> Array:
    return np.exp(-(score**2) / 2) / math.sqrt(2 * math.pi)
