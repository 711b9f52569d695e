"""Ways to use the page in Chromium."""

import os
import shutil
import time

from playwright.sync_api import expect
from playwright.sync_api import sync_playwright as sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
SCREENS = [
    (1366, 650),
    (1920, 950),
    (820, 1180),
    (390, 720),
    (360, 640),
    (375, 553),
    (844, 340),
    (667, 375),
    (720, 390),
]
PATIENCE = int(os.environ.get("PATIENCE", 120_000))  # milliseconds: enough for a first compile
WAITING = "document.querySelector('.game')?.dataset.waiting"
FAST_CLOCK = """() => {
    const [now, later] = [performance.now.bind(performance), setTimeout];
    performance.now = () => 30 * now();
    window.setTimeout = (action, wait) => later(action, wait > 4000 ? wait : wait / 30);
}"""
NAMES = "chips => chips.map(chip => chip.ariaLabel)"
OPEN_CARDS = ".hand .card[aria-disabled=false]"

expect.set_options(timeout=PATIENCE)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def waiting_for(page):
    return page.wait_for_function(f"() => {WAITING}").json_value()


def saved(page, host):
    return host.store.load(page.url.rsplit("/", 1)[1])


def cards_in(locator):
    return locator.evaluate_all("cards => cards.map(card => card.dataset.card)")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def click_through(page, until, players=2):
    while (waiting := waiting_for(page)) != until:
        if waiting == "deal":
            press(page, "Next deal")
        elif waiting == "lay":
            page.locator(OPEN_CARDS).last.click()
        else:
            for place in range(2 if players == 2 else 1):
                page.locator(OPEN_CARDS).nth(place).click()
            press(page, "Discard")


def key_through(pages, until, players=2):
    """Everyone plays by keyboard, and claims 2, until `until(page, what it waits for)` for each."""
    throw = ["1", "2", "Enter"] if players == 2 else ["1", "Enter"]
    playing, deadline = list(pages), time.monotonic() + PATIENCE / 500
    while playing:
        assert time.monotonic() < deadline, [page.inner_text("main") for page in playing]
        for page in list(playing):
            if until(page, waiting := page.evaluate(WAITING)):
                playing.remove(page)
            elif waiting:
                for key in {"discard": throw, "claim": ["2", "Enter"]}.get(waiting, ["Enter"]):
                    page.keyboard.press(key)
            else:
                page.wait_for_timeout(10)


def set_speed(page, speed):
    page.evaluate("speed => import('./parts/settings.js').then(({ remember }) => remember({ speed }))", speed)


def at(stage):
    return lambda _, waiting: waiting == stage


def out_of_view(page, selectors):
    """Those that are not wholly in the window, with nothing over them and no scrolling."""
    return page.evaluate(
        """(selectors) => selectors.filter((selector) => {
            const found = [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
            return !found.length || scrollY > 0 || !found.every((one) => {
                const { left, right, top, bottom } = one.getBoundingClientRect();
                const hit = (y) => one.contains(document.elementFromPoint((left + right) / 2, y));
                return left >= 0 && right <= innerWidth && hit(top + 2) && hit(bottom - 2);
            });
        })""",
        selectors,
    )


def resize(page, screen):
    page.set_viewport_size(dict(zip(("width", "height"), screen, strict=True)))
    page.evaluate("new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))")


def check_every_screen(page, *selectors):
    for screen in SCREENS:
        resize(page, screen)
        assert out_of_view(page, selectors) == [], screen
