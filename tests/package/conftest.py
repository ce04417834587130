import pytest

from checkout import make


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """A folder into which this checkout has been installed."""
    folder = tmp_path_factory.mktemp("prefix")
    make("install", f"PREFIX={folder}")
    return folder
