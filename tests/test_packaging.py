"""The product runs when it is installed outside the checkout."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from anchorlab.services.base.settings import Settings
from anchorlab.services.base.workspace import Workspace
from harness.server import Server

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def built_wheel(folder):
    subprocess.run([*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (shutil.which("git") and (ROOT / ".git").exists()):
        pytest.skip("this is not a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_installed_copy_serves_its_pages_assets_manual_and_migrations(source, tmp_path, monkeypatch):
    site = tmp_path / "site"
    install = [*PIP, "install", "--no-deps", "--no-build-isolation", "--target", site, source(tmp_path)]
    subprocess.run(install, check=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(site))
    where = [sys.executable, "-c", "from anchorlab.paths import STATIC; print(STATIC)"]
    assert subprocess.check_output(where, text=True).startswith(str(site))

    unopened = Workspace(Settings(database_url=None), tmp_path / "home", engine=None)
    with Server(unopened, "demo", "--no-browser") as server:
        assert server.settled(1)["fit"]
        assets = re.findall(r'"(/static/[^"]+)"', server.client.get("/phenotypes/1").text)
        assert len(assets) > 4
        assert all(server.client.get(asset).is_success for asset in assets)
        assert "<mark" in server.client.post("/phenotypes/1/patients").text
        (picture, *_) = re.findall(r'<img src="(\.\./images/[^"]+)"', server.client.get("/manual/guide/tutorial").text)
        assert server.client.get(f"/manual/guide/{picture}").headers["content-type"] == "image/png"
