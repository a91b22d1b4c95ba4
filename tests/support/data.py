import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("EVALSITE_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")


@pytest.fixture
def public_data():
    """Public datasets with known answers. They keep their own licences, so the repository holds none of them."""
    if not FOLDER.is_dir():
        pytest.skip(f"No public data in {FOLDER}.")
    return FOLDER
