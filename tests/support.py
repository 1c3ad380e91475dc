"""Shorthands for tests that are written as .geo text."""

from geomdsl.checking.run import check
from geomdsl.checking.session import open_scope
from geomdsl.errors import Source


def report(text, **options):
    """Runs in this process, so that a test pays for no import twice."""
    return check([Source("test.geo", text)], **{"processes": 0, **options})


def statuses(text, **options):
    """Each claim's status by its label. The script must have no error."""
    checked = report(text, **options)
    assert not checked.errors, "\n".join(map(str, checked.errors))
    return {result.name: result.status for result in checked.results}


def errors(text):
    return report(text).errors


def scope(text, name=None):
    return open_scope(Source("test.geo", text), name)


def algebra(session):
    """The algebra at the end of the block."""
    return session.engines.algebra(session.context)
