import os
import shutil

import pytest

from geomdsl.frontends.cli import main


@pytest.fixture(scope="session")
def program():
    """The path of a system program. Without it a test is skipped, but in CI it fails."""

    def find(name):
        if path := shutil.which(name):
            return path
        if os.environ.get("CI") == "true":
            pytest.fail(f"{name} is not installed")
        pytest.skip(f"{name} is not installed")

    return find


@pytest.fixture
def command(capsys):
    """Runs `geomdsl …` here, and gives its exit code, output and errors."""

    def run(*words):
        code = main([str(word) for word in words])
        return (code, *capsys.readouterr())

    return run
