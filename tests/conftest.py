import signal

import pytest
from click.testing import CliRunner
from hypothesis import settings

from benches.options import PUBLIC_DATA
from sweepcore.cli.group import commands

# A shell starts background jobs with Ctrl-C ignored, and some tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """Third-party files, which the repository does not hold."""
    if not PUBLIC_DATA.is_dir():
        pytest.skip("set SWEEPCORE_TEST_DATA to the folder of public data")
    return PUBLIC_DATA


@pytest.fixture(scope="session")
def cli():
    """Runs a command, checks its exit code and returns click's result."""

    def run(*arguments, exit_code=0):
        words = [str(each) for each in arguments]
        result = CliRunner().invoke(commands, words, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run
