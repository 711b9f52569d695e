"""The page, in Chromium. Any console error, or any request that leaves the table, fails a test."""

import json
import os
import re
import shutil
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from crib_app.web.server import create_app, listen
from crib_env.deck.cards import card_text, parse_card
from crib_env.deck.counting import score_hand
from table.sitting import SAMPLE

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE = (
    "--disable-gpu --disable-quic --disable-background-networking --disable-component-update --disable-sync"
)
PATIENCE = 120_000  # milliseconds: enough for a first compile
WAITING = "document.querySelector('.game')?.dataset.waiting"
OPEN_CARDS = ".hand .card[aria-disabled=false]"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium, on PATH or named by $CHROMIUM")
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE.split())


@pytest.fixture
def address(host):
    server = uvicorn.Server(uvicorn.Config(create_app(host, target=61), log_config=None, ws="none"))
    with listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread.start()
        yield address
        server.should_exit = True
        thread.join()


@pytest.fixture
def visit(browser, address):
    contexts, faults = [], []

    def open_page(fragment="", width=1280, refusals=False, **settings):
        def note(message):
            if message.type == "error" and not (refusals and "status of 4" in message.text):
                faults.append(message.text)

        item = {"name": "cribbage-settings-1", "value": json.dumps({"speed": "instant"} | settings)}
        stored = {"origins": [{"origin": address.rstrip("/"), "localStorage": [item]}]}
        context = browser.new_context(viewport={"width": width, "height": 760}, storage_state=stored)
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.on("console", note)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        page = context.new_page()
        page.goto(address + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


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


def check_the_end(page, host):
    played = saved(page, host)
    assert played.game.over
    assert list(map(int, page.locator(".score").all_inner_texts())) == [
        *played.game.scores[1:],
        played.game.scores[0],
    ]
    expect(page.locator(".ending h2")).to_contain_text(re.compile(r"wins?\."))
    expect(page.locator(".tally")).to_contain_text(
        "won 1, lost 0" if played.game.scores[0] == 61 else "won 0, lost 1"
    )
    expect(page.locator(".shuffle")).to_contain_text(played.record.seed)


@pytest.mark.parametrize(
    ("players", "width"), [(2, 1280), (3, 1280), (4, 360)], ids=["two", "three", "four on a phone"]
)
def test_a_whole_game_by_clicking(visit, host, players, width):
    page, name = visit(width=width), "<img src=x onerror=alert(1)>"
    page.check(f"[name=players][value='{players}']")
    page.get_by_label("Your name").fill(name)
    press(page, "Deal")
    assert waiting_for(page) == "discard"
    expect(page.locator(".near .name")).to_have_text(name)
    expect(page.locator(".lesson")).to_contain_text("The discard")
    expect(page.locator(OPEN_CARDS).first).to_have_accessible_name(re.compile(r"\w+ of \w+s"))
    press(page, "Hint")
    expect(page.locator(".coach tbody tr")).to_have_count(15 if players == 2 else 5)
    expect(page.locator(".hand .best")).to_have_count(2 if players == 2 else 1)
    assert fits(page)

    click_through(page, "deal", players)
    shown = [event for event in saved(page, host).turns[-1].events if event.kind in ("hand", "crib")]
    assert page.locator(".total").all_inner_texts() == [str(event.points) for event in shown]
    assert page.locator(".phrases").all_text_contents() == [
        f"{event.scored}." if event.points else "No score." for event in shown
    ]
    page.locator(".phrases span").first.hover()
    first = next(event for event in shown if event.points).scored.combinations[0]
    assert sorted(cards_in(page.locator(".lit"))) == sorted(map(card_text, first.cards))
    assert fits(page)

    click_through(page, "end", players)
    check_the_end(page, host)
    page.get_by_role("link", name="Review the game").click()
    expect(page.locator(".graph .trace")).to_be_visible()
    costs = [float(text[1:-1]) for text in page.locator(".tiles b").all_inner_texts()]
    assert costs and costs == sorted(costs, reverse=True) and fits(page)
    press(page, "Try again")
    for card in page.locator(f"dialog {OPEN_CARDS}").all()[:2]:
        card.click()
    press(page, "Check")
    expect(page.locator("dialog .prompt")).to_contain_text("Yours ranks")
    ranked = page.locator("dialog tbody tr").count()
    page.get_by_role("link", name="Open in analysis").click()
    expect(page.locator(".analysis tbody tr")).to_have_count(ranked)


def test_a_whole_game_by_keyboard_counting_your_own_hands(visit, host):
    page, said = visit(countOwn=True), 0
    keys = page.keyboard
    page.wait_for_selector("form")
    while page.evaluate("document.activeElement.textContent") != "Deal":
        keys.press("Tab")
    keys.press("Enter")
    waiting_for(page)
    keys.press("h")
    expect(page.locator(".coach")).to_be_visible()
    asked = f"() => document.querySelector('.own-count') ? 'count' : {WAITING}"
    while (waiting := page.wait_for_function(asked).json_value()) != "end":
        for key in {"discard": ["Space", "ArrowRight", "Space", "5", "Enter"], "count": ["0", "Enter"]}.get(
            waiting, ["Enter"]
        ):
            keys.press(key)
        if waiting == "count":
            said += 1
            expect(page.locator(".note p").last).to_have_text(
                re.compile("You said 0: you missed|counted it right")
            )
    check_the_end(page, host)
    deal = saved(page, host).record.deals[0]
    assert said and deal.discards[0] == [deal.hands[0][1], deal.hands[0][4]]
    keys.press("Enter")
    expect(page.locator(".split")).to_contain_text("Luck")


def test_a_double_click_a_reload_and_a_second_tab_repeat_nothing(visit, host):
    page = visit(refusals=True)
    press(page, "Deal")
    click_through(page, "lay")
    other = visit(page.url[page.url.index("#") :], refusals=True)
    waiting_for(other)
    page.locator(OPEN_CARDS).first.dblclick(delay=60)
    waiting_for(page)
    held, step = cards_in(page.locator(".hand .card")), saved(page, host).step
    assert len(held) == 3
    other.locator(OPEN_CARDS).last.dispatch_event("click")
    expect(other.locator("#toast")).to_contain_text("moved on")
    page.reload()
    for tab in (page, other):
        waiting_for(tab)
        assert cards_in(tab.locator(".hand .card")) == held
    assert saved(page, host).step == step


def test_scores_are_pegged_one_at_a_time(visit, host):
    page = visit(speed="fast")
    press(page, "Deal")
    watch = "new MutationObserver(() => seen.add(document.querySelector('.board').ariaLabel))"
    waiting_for(page)
    page.evaluate(
        f"window.seen = new Set(); {watch}.observe(document.body, {{subtree: true, attributes: true}})"
    )
    page.evaluate("const real = setTimeout; window.setTimeout = (action) => real(action, 5); 0")
    click_through(page, "deal")
    scores = dict.fromkeys(event.scores for turn in saved(page, host).turns for event in turn.events)
    assert page.evaluate("[...seen]") == [f"The board: {own} to {other}" for own, other in scores]


def test_the_drills(visit):
    page = visit("#/practice/count")
    for extra, verdict in [(0, "Right. 1 of 1"), (2, "counted 2 too many in pairs. 1 of 2")]:
        expect(page.locator(".to-count .card")).to_have_count(5)
        *hand, starter = map(parse_card, cards_in(page.locator(".to-count .card")))
        count = score_hand(hand, starter, "crib" in page.inner_text(".prompt"))
        for kind in ("fifteen", "pair", "run", "flush", "nobs"):
            points = sum(found.points for found in count.combinations if found.kind == kind)
            page.fill(f"[name={kind}]", str(points + extra * (kind == "pair")))
        press(page, f"Check: {count.total + extra} points")
        expect(page.locator(".prompt")).to_contain_text(verdict)
        expect(page.locator(".total")).to_have_text(str(count.total))
        press(page, "Next hand")

    page.get_by_role("link", name="Choose a discard").click()
    for place in (0, 3):
        page.locator(OPEN_CARDS).nth(place).click()
    press(page, "Check")
    expect(page.locator(".prompt")).to_contain_text(re.compile(r"Yours ranks \d+ of 15"))
    expect(page.locator(".moves .chosen")).to_have_count(1)


def test_analysis_history_and_the_worked_hands(visit):
    page = visit("#/analysis", width=360, refusals=True)
    page.get_by_label("Your cards").fill("5h 5♣ jack of spades 10d 2c 2c")
    press(page, "Analyse")
    expect(page.locator(".fault")).to_have_text("2C appears twice.")
    page.get_by_label("Your cards").fill("5h 5♣ jack of spades 10d 2c 9c")
    press(page, "Analyse")
    page.reload()
    expect(page.locator(".moves tbody tr")).to_have_count(15)
    assert cards_in(page.locator(".hand .card")) == ["2C", "5C", "5H", "9C", "TD", "JS"] and fits(page)

    page.get_by_role("link", name="History").click()
    page.set_input_files("[type=file]", SAMPLE)
    expect(page.locator(".games tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export").click()
    assert download.value.path().read_text(encoding="utf-8") == SAMPLE.read_text(encoding="utf-8") and fits(
        page
    )
    press(page, "Delete")
    page.locator("dialog .danger").click()
    expect(page.locator(".notice")).to_contain_text("No games yet")

    page.get_by_role("link", name="Learn").click()
    expect(page.locator(".total")).to_have_text(["12", "14", "4", "0", "0", "0", "28", "29"])
    assert fits(page)
