"""Open a file in headless Chromium or Firefox, with their own traffic turned off."""

import base64
import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support.desktop import until

_CHROMIUM_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --hide-scrollbars --disable-dev-shm-usage"
)
_FIREFOX_SETTINGS = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.update.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
}


class Chromium:
    def __init__(self, driver):
        self.driver = driver

    def open(self, page, width=1280, height=800):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.get(page.resolve().as_uri())

    def ask(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def screenshot(self):
        return self.driver.get_screenshot_as_png()

    def printed(self):
        return base64.b64decode(self.driver.print_page())


class Firefox:
    def __init__(self, client):
        self.client = client

    def open(self, page, width=1280, height=800):
        self.client.set_window_rect(width=width, height=height)
        self.client.navigate(page.resolve().as_uri())

    def ask(self, expression):
        return self.client.execute_script(f"return {expression}")

    def screenshot(self):
        return self.client.screenshot(format="binary", full=False)

    def printed(self):
        return base64.b64decode(self.client._send_message("WebDriver:Print", {}, key="value"))


@contextmanager
def chromium(folder):
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = [*_CHROMIUM_FLAGS.split(), "--host-resolver-rules=MAP * ~NOTFOUND"]
    flags += [f"--user-data-dir={folder / 'chromium'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    for flag in flags:
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        yield Chromium(driver)


@contextmanager
def firefox(folder):
    from marionette_driver.marionette import Marionette

    profile, port = folder / "firefox", _free_port()
    profile.mkdir()
    settings = _FIREFOX_SETTINGS | {"marionette.port": port}
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in settings.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | {"HOME": str(folder)}, **quiet) as process:
        try:
            until(lambda: _listens(port), patience_s=120, every_s=0.2)
            client = Marionette("127.0.0.1", port)
            client.start_session()
            yield Firefox(client)
            client.delete_session()
        finally:
            process.terminate()


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
