import pytest

from crib_training.selfplay.config import Config


@pytest.fixture
def tiny():
    """A run of about a second."""
    settings = {"play_widths": [64, 64], "discard_widths": [64], "table_deals": 200, "table_fits": 0}
    settings |= {"deals_per_iteration": 256, "steps_per_iteration": 4}
    return Config(deals=1024, evaluations=0, device="cpu", cores=2, **settings)


@pytest.fixture
def tiny_file(tiny, tmp_path):
    file = tmp_path / "tiny.toml"
    file.write_text(tiny.as_toml())
    return file
