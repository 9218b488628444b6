"""The playground in a browser, as its tests drive it."""

import base64
import io
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from .daemon import PATIENCE

TOKEN = "a-long-enough-secret-token"

# The page gives up a GET for a job after two seconds, which a busy machine must not bring about.
STRETCH_LONG_TIMERS = """{
  const set = setTimeout;
  globalThis.setTimeout = (action, ms) => set(action, ms >= 2000 ? 1e9 : ms);
}"""


class Playground:
    def __init__(self, browser, daemon, fragment, options):
        is_patient = options.pop("patient", True)
        self.context = browser.new_context(**{"viewport": {"width": 1200, "height": 700}} | options)
        self.context.set_default_timeout(PATIENCE * 1000 / 4)
        if is_patient:
            self.context.add_init_script(STRETCH_LONG_TIMERS)
        self.page = self.context.new_page()
        self.faults, self.requests = [], []
        self.page.on("pageerror", lambda error: self.faults.append(error.stack))
        self.page.on("console", self._note_message)
        self.page.on("request", self._note_request)
        self.url = daemon.url
        self.page.goto(f"{daemon.url}/{fragment}")

    def _note_request(self, request):
        self.requests.append(request)

    def _note_message(self, message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def close(self):
        """Fails after an uncaught error, a breach of the CSP, or a request to another host."""
        self.context.close()
        assert self.faults == []
        assert [r.url for r in self.requests if not r.url.startswith(self.url)] == []

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def card(self, index):
        return self["#steps > li"].nth(index)

    def paths(self, method):
        return [r.url.removeprefix(self.url) for r in self.requests if r.method == method]

    def settle(self):
        expect(self["#viewer"]).to_have_attribute("aria-busy", "false")

    def wait_for_result(self):
        expect(self["#download"]).to_be_enabled()
        self.settle()

    def choose(self, content, name="in.png", chooser=None):
        expect(self["#add"]).to_be_enabled()
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        (chooser or self["#file"]).set_input_files(file)

    def open(self, content, name="in.png"):
        self.choose(content, name)
        expect(self["#file-name"]).to_have_text(name)
        self.wait_for_result()

    def enter_steps(self, text):
        self["#text"].fill(text)
        self["#text"].press("Enter")

    def run(self, text):
        self.enter_steps(text)
        self.settle()

    def canvas(self, selector):
        """Its pixels, as RGBA."""
        url = self[selector].evaluate("canvas => canvas.toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))))

    def painted(self):
        """The colors of the part of the stage that has a picture on it."""
        pixels = self.canvas("#canvas")
        rows, columns = np.nonzero(pixels[..., 3])
        return pixels[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1, :3]

    def shown(self, view="After"):
        """The picture on the stage, at 100%."""
        self.page.get_by_role("radio", name=view).check()
        self["#canvas"].press("1")
        return self.painted()

    def download(self):
        with self.page.expect_download() as download:
            self["#download"].click()
        return download.value.suggested_filename, Path(download.value.path()).read_bytes()

    def copy(self, form):
        """What the button Copy puts on the clipboard."""
        self.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self["#share"].click()
        self.page.get_by_role("radio", name=form, exact=True).check()
        self["#copy"].click()
        expect(self["#copy"]).to_have_text("Copied")
        self.page.keyboard.press("Escape")
        return self.page.evaluate("navigator.clipboard.readText()")

    def give_token(self, token):
        self["#token"].fill(token)
        self["#token"].press("Enter")
