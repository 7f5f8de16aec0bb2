"""Real JupyterLab, started by `pgmnb lab`, in real Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import nbformat

CHROMIUM = os.environ.get("PGMNB_CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
OVERRIDES = {
    "@jupyterlab/apputils-extension/notification": '{"fetchNews": "false", "checkForUpdates": false}',
    "@jupyterlab/apputils-extension/themes": '{"adaptive-theme": true}',
    "@jupyterlab/notebook-extension/tracker": '{"windowingMode": "none"}',
}


class Lab:
    def __init__(self, browser, folder, url, token):
        self.browser, self.folder, self.url, self.token = browser, folder, url, token

    def open(self, name, dark=False, size=(1280, 900)):
        """A page on one notebook, in a workspace of its own, once its kernel is idle."""
        page = self.browser.new_page(
            viewport={"width": size[0], "height": size[1]}, color_scheme="dark" if dark else "light"
        )
        page.set_default_timeout(60_000)
        page.goto(f"{self.url}/lab/workspaces/{secrets.token_hex(4)}/tree/{name}?token={self.token}")
        page.wait_for_function(
            "() => window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.evaluate("() => jupyterapp.shell.collapseLeft()")
        page.locator("#jupyterlab-splash").wait_for(state="detached")
        return page

    def run(self, *cells, **options):
        """A page on a new notebook with these cells, all run."""
        name = f"test-{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        nbformat.write(notebook, self.folder / name)
        return run_all(self.open(name, **options))


def run_all(page):
    page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-cells')")
    return page


def in_kernel(page, expression):
    """The repr of an expression in the notebook's kernel."""
    reply = page.evaluate(
        """async (e) => (await jupyterapp.shell.currentWidget.sessionContext.session.kernel
            .requestExecute({code: "", user_expressions: {e}}).done).content.user_expressions.e""",
        expression,
    )
    assert reply["status"] == "ok", reply
    return reply["data"]["text/plain"]


def close(page):
    page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    page.close()


@contextmanager
def running_lab(home: Path):
    from playwright.sync_api import sync_playwright

    for plugin, settings in OVERRIDES.items():
        file = home / "settings" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(settings)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token, url = secrets.token_hex(16), f"http://127.0.0.1:{port}"
    places = {
        "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces",
        "JUPYTER_CONFIG_DIR": "config",
        "JUPYTER_DATA_DIR": "data",
    }
    environment = {
        **os.environ,
        "JUPYTER_TOKEN": token,
        **{key: str(home / name) for key, name in places.items()},
    }
    options = [
        "--no-browser",
        f"--port={port}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
    ]
    options += ["--allow-root"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [Path(sys.executable).with_name("pgmnb"), "lab", home / "course", *options]
    with (home / "log.txt").open("w") as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 60
        while not _answers(f"{url}/api"):
            assert server.poll() is None and time.monotonic() < deadline, (home / "log.txt").read_text()
            time.sleep(0.2)
        with sync_playwright() as playwright:
            yield Lab(
                playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET), home / "course", url, token
            )
    finally:
        server.terminate()
        server.wait(30)


def _answers(url):
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=5).close()
    except OSError:
        return False
    return True
