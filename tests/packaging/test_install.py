"""The sdist, the wheel built from it, and that wheel installed outside the checkout."""

import json
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {
    "crib_env": ".",
    "crib_records": "records",
    "crib_agents": "agents",
    "crib_training": "training",
    "crib_app": "app",
}


def run(*words, **options):
    ran = subprocess.run(words, capture_output=True, encoding="utf-8", timeout=300, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    out = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", out, ROOT)
    return next(out.glob("*.whl"))


@pytest.mark.slow
def test_the_wheel_holds_every_file_of_the_packages_and_their_data(wheel):
    folders = {name: ROOT / parent / name for name, parent in PACKAGES.items()}
    folders |= {f"crib_env/_data/{name}": ROOT / name for name in ("checkpoints", "configs")}
    wanted = {
        f"{name}/{file.relative_to(folder).as_posix()}"
        for name, folder in folders.items()
        for file in folder.rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    } - {"crib_app/web/page/contract.d.ts"}  # `npm run check` generates it, and only the check reads it.
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == wanted
    assert {f"{name}/py.typed" for name in PACKAGES} <= wanted
    assert {Path(name).suffix for name in wanted} >= {".safetensors", ".toml", ".html", ".js"}


@pytest.mark.slow
def test_the_installed_command_trains_evaluates_and_plays(wheel, tmp_path):
    home = tmp_path / "environment"
    venv.create(home, symlinks=os.name != "nt")
    scripts, library = (
        Path(sysconfig.get_path(name, "venv", {"base": home})) for name in ("scripts", "purelib")
    )
    run(sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", "--no-index", wheel)
    # This lends it our dependencies but not the checkout: Python does not follow .pth files in a lent folder.
    (library / "dependencies.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": ""}}
    crib = scripts / "crib"

    where = run(scripts / "python", "-c", "import crib_app; print(crib_app.__file__)", **outside)
    assert Path(where.stdout.strip()).resolve().is_relative_to(home.resolve())
    short = ["deals=256", "deals_per_iteration=128", "table_deals=200", "table_fits=0", "evaluations=0"]
    settings = [f"--set={setting}" for setting in short]
    run(crib, "train", "quick", "--out", "run", "--games", "0", *settings, **outside)
    fresh = outside | {"env": outside["env"] | {"NUMBA_CACHE_DIR": str(tmp_path)}}
    position = '[{"seat": 0, "dealer": 1, "scores": [0, 0], "hand": "5c 5d 5h 9s js kd"}]'
    assert "Compiling" in run(crib, "bot", "random", input=position, **fresh).stderr
    measured = run(crib, "eval", "run", "net", "--games", "20", "--no-adjust", "--json", **outside)
    assert json.loads(measured.stdout)["results"][0]["games"] == 20
    played = run(crib, "play", "--terminal", "--opponent", "net", "--data", "games", input="", **outside)
    assert "crib" in played.stdout
