import tomllib

import pytest
import torch

from crib_env.errors import MissingExtra
from crib_env.formats.shipped import shipped_folder
from crib_env.kernels.devices import CPU
from crib_training import torch_device
from crib_training.selfplay.config import Config, load_config, parse_settings


def test_one_file_holds_every_default_and_explains_it():
    text = (shipped_folder("configs") / "defaults.toml").read_text()
    assert tomllib.loads(text) == Config().model_dump()


@pytest.mark.parametrize("name", ["quick", "strong", "full", "short", "league", "adapt", "gpu", "exploit"])
def test_a_shipped_config_survives_being_saved(name, tmp_path):
    config = load_config(name).changed({"init": 'C:\\runs\\"é" 🂡'}, "test")
    (tmp_path / "saved.toml").write_text(config.as_toml(), "utf-8")
    assert load_config(tmp_path / "saved.toml").model_dump() == config.model_dump()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_config_as_people_save_it(tmp_path, encoding):
    (tmp_path / "mine.toml").write_bytes('\r\n  Minutes = 2 \r\n\r\nDEVICE = " CPU"\r\n'.encode(encoding))
    assert load_config(tmp_path / "mine.toml") == Config(minutes=2, deals=0, device="cpu")


def test_settings_as_people_type_them():
    typed = ["learning-rate = 1e-3", "objective=Skunk", "play_widths=[64, 32]", "deals=2e6", "init=2026"]
    wanted = Config(
        learning_rate=0.001, objective="skunk", play_widths=[64, 32], deals=2_000_000, init="2026"
    )
    assert Config().changed(parse_settings(typed), "test") == wanted


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("learning_rat = 0.1", "did you mean 'learning_rate'"),
        ("players = 5", "players"),
        ("noise = nan", "noise"),
        ("deals = true", "deals"),
        ("deals = 0", "needs a budget"),
        ("play_widths = [100000]", "4096"),
        ("version = 2\nnew_setting = 1", "version is 2"),
        ("deals = ", "not valid TOML"),
        ("\n", "it is empty"),
    ],
)
def test_a_bad_config_exits_2_naming_the_file_and_the_cause(crib, tmp_path, text, cause):
    (tmp_path / "mine.toml").write_text(text)
    refused = crib("train", "mine.toml")
    assert (refused.status, "mine.toml" in refused.err, cause in refused.err) == (2, True, True), refused.err
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["quik"], "did you mean 'quick'"),
        (["--set", "seed"], "key=value"),
        (["--minutes", "-1"], "minutes"),
        (["--minutes", "0"], "budget"),
        (["--init", "nowhere"], "no such checkpoint"),
        (["--set", "opponent=expectd"], "did you mean 'expected'"),
    ],
)
def test_bad_options_exit_2_and_start_no_run(crib, tmp_path, words, cause):
    refused = crib("train", *words)
    assert (refused.status, cause in refused.err) == (2, True), refused.err
    assert not (tmp_path / "runs").exists()


def test_cuda_without_a_gpu_is_an_error(crib, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    refused = crib("train", "gpu")
    assert (refused.status, "no CUDA GPU" in refused.err) == (2, True)


def test_a_gpu_without_the_extra_gets_advice_and_the_cpu(monkeypatch):
    def without_the_extra():
        raise MissingExtra("the GPU", "cuda")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch_device, "require_gpu", without_the_extra)
    told = []
    assert torch_device.choose_device("auto", told.append) is CPU
    assert 'pip install ".[cuda]"' in told[0]
