"""Every library file checks, and the evaluator confirms each proof on an admissible instance."""

import pytest

from geomdsl.checking.run import check
from geomdsl.resources import library_files


@pytest.mark.parametrize("name", library_files())
def test_library_file_passes_the_audit(name):
    report = check([name], audit=True, timeout=120, processes=1)
    assert not report.errors, "\n".join(map(str, report.errors))
    assert [(r.scope, r.name, r.status, r.reason) for r in report.results if not r.passes()] == []
    proved = [r for r in report.results if r.kind == "theorem"]
    assert [(r.scope, r.name) for r in proved if not r.audited] == []
