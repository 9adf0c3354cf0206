import gc
import os
import shutil
import sys
from dataclasses import dataclass

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

from tests.support.people import use_cheap_password_hashes
from tests.support.serving import SHARED, Server, environment_of

pytest_plugins = ["tests.support.databases", "tests.support.knowledge", "tests.support.workspaces"]

use_cheap_password_hashes()
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")
expect.set_options(timeout=60_000)

UNUSED_FEATURES = (
    # Chromium would render its own address bar for every new window, which takes as long as most tests.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton", "PreloadTopChromeWebUI"),
    "SpareRendererForSitePerProcess",
    # This list replaces Playwright's. Of its features, these call other hosts or upset the timing of clicks.
    *("AimEnabled", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints"),
    *("PreconnectToSearch", "HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "PaintHolding"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose"),
)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the shared data is not beside the checkout")
    return SHARED


@dataclass
class Outcome:
    code: int
    out: str
    err: str


@pytest.fixture
def anchorlab(workspace, monkeypatch, capsys):
    """Runs the command in this process: `anchorlab("info", "--cohort", "ward")`."""
    from anchorlab.cli.main import main

    for name in ("ANCHORLAB_HOME", "ANCHORLAB_DATABASE_URL"):
        monkeypatch.setenv(name, environment_of(workspace)[name])

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["anchorlab", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return Outcome(stopped.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def server(workspace):
    with Server(workspace) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH; install it or set CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", f"--disable-features={','.join(UNUSED_FEATURES)}"]
        )


def breaks_the_policy(message):
    """Plotly's script tries to add a style for street maps, which we never draw, and is rightly refused."""
    is_plotlys_style = "plotly.min.js" in message.location["url"] and "inline style" in message.text
    return "Content Security Policy" in message.text and not is_plotlys_style


DELAY_REQUESTS = """
{
  const [send, after] = [fetch, setTimeout];
  const pause = (passed) => new Promise((done) => after(done, %d / 2, passed));
  window.fetch = (...request) => pause().then(() => send(...request)).then(pause);
}
"""


@pytest.fixture
def page(browser, server, pytestconfig):
    """Signed in. The test fails if the page breaks its security policy, throws, or asks another host."""
    context = browser.new_context(viewport={"width": 1366, "height": 768}, base_url=server.url)
    context.add_cookies(
        [{"name": name, "value": value, "url": server.url} for name, value in server.client.cookies.items()]
    )
    if latency := pytestconfig.getoption("--latency"):
        context.add_init_script(DELAY_REQUESTS % latency)
    page, faults = context.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda message: breaks_the_policy(message) and faults.append(message.text))
    page.on("request", lambda sent: sent.url.startswith((server.url, "blob:", "data:")) or faults.append(sent.url))
    yield page
    context.close()
    assert not faults


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="fail the run if a test is skipped")
    parser.addoption(
        "--latency", type=int, metavar="MS", help="delay the pages' requests, to find tests that do not wait for them"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "postgres: needs a Postgres server; left out of a plain `make test`")


@pytest.hookimpl(tryfirst=True)  # before -m deselects
def pytest_collection_modifyitems(items):
    for item in items:
        parameters = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if "postgres" in item.fixturenames or any(isinstance(v, str) and v == "postgres" for v in parameters):
            item.add_marker("postgres")


def pytest_collection_finish():
    gc.freeze()  # or every full collection of garbage would walk all the libraries again


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
