"""The game screen on laptops and phones, in Chromium: nothing overlaps, jumps, or is cut short."""

import pytest

from crib_app.table.stored_game import StoredGame
from crib_env import View
from table.games import new_game, random_steps
from table.pages import FAST_CLOCK, SCREENS, out_of_view, resize, waiting_for

pytestmark = pytest.mark.slow

# No two of these may share any of the screen.
PARTS = [
    *(".plate", ".tag", ".thrown", ".backs", ".hand", ".moves-bar > *", ".lesson", ".prompt", ".ending"),
    *(".spot", ".count", ".laid small", ".five", ".saying h3", ".phrases", ".total"),
]
SCROLL_HINT_TO = """(part) => {
    const panel = part.closest(".coach");
    panel.scrollTop += part.getBoundingClientRect().top - panel.getBoundingClientRect().top - 8;
}"""
FAULTS = """(parts) => {
    const all = (selector) => [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
    const name = (one) => `${one.className || one.tagName} "${one.textContent.slice(0, 20)}"`;
    const span = (one) => { const range = new Range(); range.selectNodeContents(one); return range; };
    // What is drawn of an element: its contents too, less whatever has scrolled out of the cloth.
    function drawn(one) {
        const boxes = [span(one).getBoundingClientRect()];
        if (!one.matches(".prompt, .hand, small, h3")) boxes[0] = one.getBoundingClientRect();
        boxes.push((one.closest(".cloth, .finale") ?? document.body).getBoundingClientRect());
        const edge = (side, pick) => pick(...boxes.map((box) => box[side]));
        const across = [edge("left", Math.max), edge("right", Math.min)];
        return [...across, edge("top", Math.max), edge("bottom", Math.min)];
    }
    const found = [];
    const shown = all(parts.map((part) => `.game > .felt ${part}`).join()).map((one) => [one, drawn(one)]);
    for (const [index, [one, a]] of shown.entries()) {
        for (const [other, b] of shown.slice(0, index)) {
            const shared = (at) => Math.min(a[at + 1], b[at + 1]) - Math.max(a[at], b[at]);
            if (shared(0) > 1 && shared(2) > 1) found.push(`${name(one)} overlaps ${name(other)}`);
        }
    }
    for (const one of all(".laid small, .spot figcaption, .near .name")) {
        const over = Math.max(one.scrollWidth - one.clientWidth, one.scrollHeight - one.clientHeight - 2);
        if (over > 1) found.push(`${name(one)} is clipped`);
    }
    for (const one of all(".saying h3, .ending h2, .call, .spot figcaption")) {
        for (const word of (one.firstChild?.data ?? "").matchAll(/\\S+/g)) {
            const range = new Range();
            range.setStart(one.firstChild, word.index);
            range.setEnd(one.firstChild, word.index + word[0].length);
            const lines = new Set([...range.getClientRects()].map((box) => box.top));
            if (lines.size > 1 && one.clientWidth > 1) found.push(`${name(one)} breaks inside a word`);
        }
    }
    return found;
}"""
# The page has dropped its last screen by the time that this returns.
GO_TO = """place => new Promise((done) => {
    addEventListener("hashchange", () => done(), { once: true });
    location.hash = place;
})"""


def stage(page, host, players, wanted):
    """Open a game that has been played at random as far as `wanted`."""
    names = {2: ["You", "Champion"], 4: ["You", "West", "Partner", "East"]}[players]
    played = next(filter(wanted, random_steps(new_game(players, 121, names=names))))
    game_id = f"game{players}step{played.step}"
    host.store.add(StoredGame.alone(game_id, played))
    page.evaluate(GO_TO, f"#/game/{game_id}")
    # Not at `played.step`: an agent that is due may move before the test looks.
    page.wait_for_selector(".game[data-waiting]:not([data-waiting=''])")


def faults_by_screen(page, *in_view):
    found = {}
    for screen in SCREENS:
        resize(page, screen)
        found[screen] = page.evaluate(FAULTS, PARTS) + out_of_view(page, in_view)
    return {screen: faults for screen, faults in found.items() if faults}


def own_turn(laid):
    return lambda played: (
        not played.discarding and len(played.record.deals[-1].plays) >= laid and played.waiting_for == [0]
    )


@pytest.mark.parametrize("players", [2, 4])
def test_every_phase_on_every_screen(visit, host, players):
    page = visit()
    stage(page, host, players, lambda played: played.game.deal_number == 1)
    found = {"discard": faults_by_screen(page, ".hand .card", ".near .score", ".moves-bar button")}
    page.keyboard.press("h")
    page.locator(".coach .key").first.wait_for()
    for screen in SCREENS:
        resize(page, screen)
        for part in (".coach .key", ".coach tbody tr:first-child"):
            page.eval_on_selector(part, SCROLL_HINT_TO)
            assert out_of_view(page, [".hand .card", part]) == [], screen

    stage(
        page,
        host,
        players,
        lambda played: View(played.game.view(0)).count > 15 and own_turn(2 * players)(played),
    )
    found["play"] = faults_by_screen(page, ".hand .card", ".near .score", ".laid:last-child .card", ".count")
    stage(page, host, players, lambda played: played.game.deal_over)
    found["show"] = faults_by_screen(page, ".moves-bar .primary", ".counted:last-child .card")
    resize(page, (1366, 650))
    assert out_of_view(page, [".counted .card", ".phrases"]) == []
    stage(page, host, players, lambda played: played.game.over)
    found["end"] = faults_by_screen(page, ".ending .primary")
    assert not any(found.values()), str(found)


def test_the_table_stays_still_as_cards_are_laid(visit, host):
    page = visit(speed="normal")  # Cards slide in, at their usual pace.
    page.evaluate(FAST_CLOCK)
    for deal, screen in enumerate([(1366, 650), (360, 640), (667, 375)]):
        resize(page, screen)
        stage(
            page, host, 2, lambda played, deal=deal: played.game.deal_number == deal and own_turn(0)(played)
        )
        places = places_while_playing(page)
        assert len(places) == 1, (screen, places)


def places_while_playing(page):
    page.evaluate("""() => {
        window.places = new Set();
        new MutationObserver(() => {
            if (document.querySelector(".showing")) return;
            const top = (selector) => document.querySelector(selector).getBoundingClientRect().top;
            places.add([".deck .card", ".count", ".hand"].map(top).join());
        }).observe(document.querySelector(".felt"), { subtree: true, childList: true });
    }""")
    while waiting_for(page) == "lay":
        page.keyboard.press("Enter")
    return page.evaluate("[...places]")
