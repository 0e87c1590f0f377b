"""The fixtures of the browser tests, as a pytest plug-in. .ci/browser runs them."""

import io
from contextlib import ExitStack

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from view_client import Viewer


class Tab:
    """A page, used as a person would: through the mouse, and by what the screen shows."""

    def __init__(self, page):
        self.page = page

    def settle(self):
        """Waits until no request, zoom, glide or fade has been going on for some frames."""
        self.page.evaluate(
            """async () => {
              const moving = '[aria-busy=true], .leaflet-zoom-anim, .leaflet-pan-anim';
              const fading = (tile) => tile.style.opacity !== '1' && tile.width !== 300;
              for (let calm = 0, left = 1500; calm < 6; calm++) {
                if (left-- === 0) throw new Error('the page does not come to rest');
                await new Promise((done) => setTimeout(done, 20));
                const tiles = [...document.querySelectorAll('.leaflet-tile')];
                if (document.querySelector(moving) || tiles.some(fading)) calm = 0;
              }
            }"""
        )

    def press(self, name, role="button", nth=0):
        self.page.get_by_role(role, name=name, exact=True).nth(nth).click()
        self.settle()

    def drag(self, first, *others):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point, steps=3)
        # A map glides on if it is let go while it moves.
        self.page.wait_for_timeout(80)
        self.page.mouse.move(*others[-1])
        self.page.mouse.up()
        self.settle()

    def slide(self, name, part):
        """Drags a slider from its middle to this part of its length."""
        slider = self.page.get_by_role("slider", name=name, exact=True)
        slider.scroll_into_view_if_needed()
        box = slider.bounding_box()
        x, y, width = box["x"], box["y"] + box["height"] / 2, box["width"]
        self.drag((x + width / 2, y), (x + width * part, y))

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    def fact(self, label, within="body"):
        """The values in a table's row."""
        row = self.page.locator(f"{within} tr:has(> th:text-is('{label}')) > td")
        return row.all_inner_texts()

    def commands(self):
        return self.page.locator("footer code").all_inner_texts()

    def screen(self, selector=None):
        clip = self.page.locator(selector).bounding_box() if selector else None
        shot = self.page.screenshot(clip=clip)
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)

    def canvas(self, selector, nth=0):
        """Its red channel."""
        script = """(canvas) => {
          const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
          return [canvas.width, data.filter((_, i) => i % 4 === 0).join()];
        }"""
        width, red = self.page.locator(selector).nth(nth).evaluate(script)
        return np.array(red.split(","), int).reshape(-1, width)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # Without a GPU, emulating one costs more than drawing on the processor.
        yield playwright.chromium.launch(
            executable_path="/usr/bin/chromium", args=["--disable-gpu"]
        )


@pytest.fixture
def view(browser):
    """Starts `smalti view` with the arguments, and gives its Tab. The page may log no error."""
    errors = []

    def note(message):
        if message.type == "error" and "status of 400" not in message.text:
            errors.append(message.text)

    with ExitStack() as stack:

        def start(*arguments):
            viewer = stack.enter_context(Viewer(*arguments))
            page = stack.enter_context(browser.new_page(viewport={"width": 1280, "height": 800}))
            page.on("console", note)
            page.on("pageerror", errors.append)
            page.goto(viewer.address)
            tab = Tab(page)
            tab.settle()
            return tab

        yield start
    assert errors == []
