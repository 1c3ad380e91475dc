"""Collects the claims of .geo files as tests, if pytest is given `--geo` or the setting `geo = true`.

pytest loads this module in every run, so the checker is imported only once it is wanted.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from geomdsl.checking.results import Report
    from geomdsl.elaborate.modules import Space


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("geomdsl").addoption
    add("--geo", action="store_true", help="collect the claims of .geo files as tests")
    add("--geo-timeout", type=float, default=60.0, metavar="SECONDS", help="for each claim (default: 60)")
    add("--geo-audit", action="store_true", help="confirm each proof with the independent evaluator")
    add(
        "--geo-accept-numerical",
        action="store_true",
        help="let a theorem pass that only held at random points",
    )
    parser.addini("geo", "collect the claims of .geo files as tests", type="bool", default=False)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> ScriptFile | None:
    if file_path.suffix == ".geo" and (parent.config.option.geo or parent.config.getini("geo")):
        return ScriptFile.from_parent(parent, path=file_path)
    return None


class ScriptFile(pytest.File):
    def collect(self) -> Iterator[Block]:
        from geomdsl.checking.run import check_timeout
        from geomdsl.elaborate.modules import Loader
        from geomdsl.errors import GeomError

        try:
            check_timeout(self.config.option.geo_timeout)
            module = Loader().load(self.path)
            if module.errors:
                raise module.errors[0]
        except GeomError as error:
            raise self.CollectError(str(error)) from None
        return (Block.from_parent(self, name=space.name, space=space) for space in module.spaces.values())


class Block(pytest.Collector):
    """Claims share their work, so those that were selected are checked together when the first one runs."""

    def __init__(self, *, space: Space, **rest: Any) -> None:
        super().__init__(**rest)
        self.space = space

    def collect(self) -> Iterator[Claim]:
        from geomdsl.checking.session import REPORTED
        from geomdsl.checking.statements import blank

        yield Claim.from_parent(self, name="(declarations)", position=None)
        for position, line in enumerate(self.space.lines):
            if line.keyword in REPORTED:
                name = (
                    f"show@{line.span.line}" if line.keyword == "show" else blank(self.space, position).name
                )
                yield Claim.from_parent(self, name=name, position=position)

    @cached_property
    def report(self) -> Report:
        from geomdsl.checking.ahead import preload
        from geomdsl.checking.run import check_spaces
        from geomdsl.checking.statements import Options

        own = (item for item in self.session.items if isinstance(item, Claim) and item.parent is self)
        selected = {self.space.lines[item.position] for item in own if item.position is not None}
        option = self.config.option
        preload()
        return check_spaces(
            [self.space], Options(option.geo_timeout, option.geo_audit), selected.__contains__
        )


class Claim(pytest.Item):
    """The statement at `position` of its block, or else all of the block's declarations."""

    parent: Block

    def __init__(self, *, position: int | None, **rest: Any) -> None:
        super().__init__(**rest)
        self.position = position

    def reportinfo(self) -> tuple[Path, int, str]:
        space = self.parent.space
        span = space.span if self.position is None else space.lines[self.position].span
        return self.path, span.line - 1, f"{space.name}: {self.name}"

    def runtest(self) -> None:
        from geomdsl.checking.session import REPORTED
        from geomdsl.frontends import terminal

        space, report = self.parent.space, self.parent.report
        if self.position is None:
            spans = [line.span for line in space.lines if line.keyword in REPORTED]
            results = [r for r in report.results if r.text.split()[0] not in REPORTED]
        else:
            spans = [space.lines[self.position].span]
            results = [r for r in report.results if r.text == spans[0].text and r.line == spans[0].line]
        inside = [
            error
            for error in report.errors
            if (at := error.span)
            and any(s.source == at.source and s.start <= at.start <= s.end for s in spans)
        ]
        errors = [error for error in report.errors if (error in inside) != (self.position is None)]
        if self.position is not None and not (results or errors):
            pytest.fail(
                "\n".join(["not checked, for this error:", *map(str, report.errors[:1])]), pytrace=False
            )
        own = report._replace(
            results=results, errors=errors, accept_numerical=self.config.option.geo_accept_numerical
        )
        if not own.ok:
            lines = terminal.render(own, 0, quiet=True).splitlines()[:-1]
            pytest.fail("\n".join([*map(str, errors), *lines]), pytrace=False)
