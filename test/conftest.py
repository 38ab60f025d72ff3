import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    folder = os.environ.get("DRIVESTYLE_DATA")
    if not folder:
        pytest.skip("real data is not shipped: set DRIVESTYLE_DATA to its folder")
    return Path(folder).resolve()
