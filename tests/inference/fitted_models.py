"""The models that these tests fit, each opened once."""

from functools import cache
from pathlib import Path

from geomdsl.checking.session import open_scope


@cache
def model(name):
    return open_scope("regression" if "Regression" in name else Path(__file__).with_name("models.geo"), name)
