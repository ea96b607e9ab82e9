import pytest

from tests.agents.support import stage as stage


@pytest.fixture(autouse=True)
def no_real_agent(stage):
    """Every test here has the stage's PATH."""
