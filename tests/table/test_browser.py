"""Playing at the page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from crib_app.table.dealing import Terms
from crib_app.table.stored_game import StoredGame
from crib_env.deck.cards import card_text, parse_card
from crib_records.record import Deal, parse_record
from crib_records.replay import RecordedGame
from table.pages import (
    FAST_CLOCK,
    OPEN_CARDS,
    WAITING,
    at,
    cards_in,
    check_every_screen,
    click_through,
    fits,
    key_through,
    press,
    saved,
    set_speed,
    waiting_for,
)
from table.sitting import new_game

pytestmark = pytest.mark.slow


def with_a_friend(visit, seat=1, players=2, best_of=1, **guests):
    owner = visit(refusals=True)
    for name, value in {"players": players, "best_of": best_of, "friends": seat}.items():
        owner.check(f"[name={name}][value='{value}']")
    owner.get_by_label("Your name").fill("Meg")
    press(owner, "Deal")
    expect(owner.get_by_alt_text("QR code")).to_have_js_property("complete", True)
    guest = visit(owner.get_by_label("Link", exact=True).input_value(), refusals=True, **guests)
    guest.get_by_label("Your name").fill("<b>Ann</b>")
    press(guest, "Sit down")
    expect(owner.locator("dialog")).to_have_count(0)
    expect(owner.locator(".others")).to_contain_text("<b>Ann</b>")
    assert waiting_for(guest) == "discard" and "seat=" not in guest.url
    return owner, guest


def check_the_end(page, host, seat=0):
    played = saved(page, host)
    scores = played.game.scores
    assert played.game.over
    assert list(map(int, page.locator(".score").all_inner_texts())) == scores[seat + 1 :] + scores[: seat + 1]
    expect(page.locator(".ending h2")).to_contain_text(re.compile(r"wins?\..* 61–"))  # noqa: RUF001
    expect(page.locator(".shuffle")).to_contain_text(played.record.seed)
    assert page.locator(".counted").count() == played.game.players + 1 and page.inner_text(".reason")
    return played


def test_a_best_of_three_between_two_people(visit, host, record_property):
    owner, guest = pages = with_a_friend(visit, best_of=3)
    assert not guest.get_by_role("button", name="Hint").is_visible()
    for page in pages:
        page.evaluate("""() => {
            window.laid = {};
            addEventListener("click", ({ target }) => (laid[target.dataset.card] = Date.now()), true);
            window.shown = new Promise((done) => new MutationObserver(() => {
                const card = document.querySelector(".laid.other .card")?.dataset.card;
                if (card) requestAnimationFrame(() => done([card, Date.now()]));
            }).observe(document.body, { subtree: true, childList: true }));
        }""")
    key_through(pages, lambda page, _: page.locator(".thrown").count())
    turn, delays = saved(owner, host).game.turn, []
    for mover, watcher in [(pages[turn], pages[1 - turn]), (pages[1 - turn], pages[turn])]:
        assert waiting_for(mover) == "lay"
        set_speed(watcher, "slow")  # A friend's card waits for no pause in the telling.
        mover.keyboard.press("Enter")
        card, shown = watcher.evaluate("shown")
        delays.append(shown - mover.evaluate("laid")[card])
        set_speed(watcher, "instant")
    record_property("milliseconds", delays)

    key_through(pages, at("deal"))
    key_through([owner], lambda page, _: "Waiting" in page.inner_text(".prompt"))
    expect(owner.locator(".prompt")).to_have_text("Waiting for <b>Ann</b> to finish looking at the show…")
    guest.reload()
    assert waiting_for(guest) == "deal" and guest.locator(".counted").count() == 3
    key_through(pages, at("end"))
    (winner,) = check_the_end(guest, host, seat=1).winners
    expect(pages[winner].locator(".tally")).to_contain_text("You lead the match")

    for page in pages:
        page.get_by_role("link", name="Next game").click()
        expect(page.locator(".deal h2")).to_contain_text("Game 2")
    expect(pages[1 - winner].locator(".log")).to_contain_text("You lost the last game, and deal.")
    press(pages[winner], "Resign")
    pages[winner].locator("dialog .danger").click()
    for page in pages:
        expect(page.locator(".ending")).to_contain_text(re.compile("resigns?.*The match stands at"))
        page.get_by_role("link", name="Next game").click()
        expect(page.locator(".deal h2")).to_contain_text("Game 3")
    key_through(pages, at("end"))
    (winner,) = check_the_end(owner, host).winners
    expect(pages[winner].locator(".tally")).to_have_text("You win the match, 2–1.")  # noqa: RUF001

    guest.get_by_role("link", name="Review the game").click()
    expect(guest.locator("h1")).to_contain_text("Won" if winner else re.compile("Lost|Skunked"))
    with guest.expect_download() as download:
        press(guest, "Export")
    assert parse_record(download.value.path().read_text(encoding="utf-8")).seat == 1


def test_two_people_against_two_agents_with_a_dropped_line(visit, host):
    owner, guest = pages = with_a_friend(visit, seat=2, players=4, width=360)
    check_every_screen(guest, ".hand .card", ".moves-bar .primary", ".deck .card")
    guest.set_viewport_size({"width": 360, "height": 640})
    key_through([guest], lambda _, waiting: waiting == "", players=4)
    expect(guest.locator(".prompt")).to_have_text("Waiting for Meg to discard…")
    guest.context.set_offline(True)
    expect(guest.locator(".prompt")).to_contain_text("not answering")
    key_through([owner], lambda page, _: page.locator(".thrown").count(), players=4)
    expect(owner.locator(".away")).to_have_count(1)
    guest.context.set_offline(False)
    expect(guest.locator(".deck .card")).to_have_attribute(
        "data-card", card_text(saved(owner, host).record.deals[0].starter)
    )
    key_through(pages, at("end"), players=4)
    check_the_end(guest, host, seat=2)
    check_every_screen(guest, ".ending .primary")
    press(owner, "Friends’ seats")  # noqa: RUF001
    press(owner, "Withdraw link")
    expect(guest.locator(".notice")).to_contain_text("withdrawn")


def test_a_game_with_muggins_in_view_on_every_screen(visit, host):
    page = visit()
    page.get_by_label("Muggins").check()
    press(page, "Deal")
    assert waiting_for(page) == "discard"
    page.keyboard.press("h")
    expect(page.locator(".coach tbody tr")).to_have_count(15)
    check_every_screen(page, ".hand .card", ".moves-bar button", ".coach tbody tr:first-child")
    page.keyboard.press("Escape")
    key_through([page], lambda page, waiting: waiting == "lay" and page.locator(".laid").count() > 1)
    check_every_screen(page, ".hand .card", ".laid:last-child .card", ".count", ".crib .card", ".lesson")
    key_through([page], at("claim"))
    check_every_screen(page, ".own-count input", ".own-count button", ".counted:last-child .card")
    assert page.locator(".own-count input").bounding_box()["width"] > 50
    assert page.locator(".total").last.inner_text() == ""
    key_through([page], at("deal"))
    check_every_screen(page, ".moves-bar .primary", ".counted:last-child .card")
    key_through([page], at("end"))
    claims = [
        event
        for turn in check_the_end(page, host).turns
        for event in turn.events
        if hasattr(event, "claimed")
    ]
    assert all(one.claimed == (2 if one.seat == 0 else one.points) for one in claims)
    assert any(one.taker == 1 for one in claims)
    page.get_by_role("link", name="Play", exact=True).click()
    expect(page.get_by_label("Muggins")).to_be_checked()
    expect(page.get_by_label("Explain each phase")).to_be_checked()


@pytest.mark.parametrize("players", [2, 3])
def test_a_game_by_clicking(visit, host, players):
    page, name = visit(), "<img src=x onerror=alert(1)>"
    page.check(f"[name=players][value='{players}']")
    page.get_by_label("Your name").fill(name)
    press(page, "Deal")
    assert waiting_for(page) == "discard"
    expect(page.locator(".near .name")).to_have_text(name)
    expect(page.locator(".lesson")).to_contain_text("The discard")
    expect(page.locator(".call")).to_contain_text(re.compile("cuts? low"))
    expect(page.locator(OPEN_CARDS).first).to_have_accessible_name(re.compile(r"\w+ of \w+s"))
    press(page, "Hint")
    expect(page.locator(".coach tbody tr")).to_have_count(15 if players == 2 else 5)
    expect(page.locator(".hand .best")).to_have_count(2 if players == 2 else 1)

    click_through(page, "deal", players)
    shown = [event for event in saved(page, host).events if event.kind in ("hand", "crib")]
    totals = [str(event.points) for event in shown]
    assert page.locator(".total").all_inner_texts() == totals
    assert page.locator(".phrases").all_text_contents() == [
        f"{event.scored.as_called()}." if event.points else "No score." for event in shown
    ]
    page.locator(".phrases span").first.click()
    first = next(event for event in shown if event.points).scored.as_called().combinations[0]
    assert sorted(cards_in(page.locator(".lit"))) == sorted(map(card_text, first.cards))
    page.keyboard.press("Enter")
    press(page, "Last deal")
    expect(page.locator("dialog .total")).to_have_text(totals)
    page.keyboard.press("Escape")
    if players == 3:
        return

    expect(page.locator("dialog")).to_have_count(0)
    key_through([page], at("end"))
    won = check_the_end(page, host).winners == [0]
    expect(page.locator(".tally")).to_contain_text("won 1, lost 0" if won else "won 0, lost 1")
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


def test_your_own_count_outlasts_skip_and_a_reload_and_the_rare_scores_are_explained(visit, host):
    hands = ["2H 4H 6H JH KC KD", "JS QD QC KS 9C 8C"]
    deal = {"dealer": 0, "hands": hands, "starter": "JD", "discards": ["", "9C 8C"]}
    record = new_game().record.model_copy(update={"names": ["You", "West"], "deals": [Deal(**deal)]})
    host.store.add(StoredGame.alone("rare", RecordedGame(record)))
    page = visit("#/game/rare", countOwn=True)
    waiting_for(page)
    press(page, "Settings")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    for key in ["ArrowLeft", "Space", "5", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator(".lesson")).to_contain_text("His heels")
    key_through([page], lambda page, waiting: waiting == "lay" and "says go" in page.inner_text(".lesson"))

    other = page.context.new_page()
    other.goto(page.url)
    press(other, "Settings")
    other.check("[name=speed][value=slow]")
    other.close()
    page.get_by_label("Sound").uncheck()
    kept = page.evaluate("JSON.parse(localStorage['cribbage-settings-1'])")
    assert kept == {"speed": "slow", "countOwn": True, "sound": False}
    page.evaluate(FAST_CLOCK)
    page.locator(OPEN_CARDS).first.focus()
    key_through([page], at("count"))
    page.reload()
    assert waiting_for(page) == "count" and page.locator(".total").last.inner_text() == ""
    page.get_by_label("Your count").fill("1")
    press(page, "Count")
    press(page, "Skip")
    expect(page.locator(".saying h3").last).to_have_text("Your crib")
    page.reload()
    assert waiting_for(page) == "count"
    expect(page.locator(".note p")).to_have_text("You said 1: you missed 5.")
    expect(page.locator(".lesson")).to_contain_text("A flush is")


def test_a_double_click_a_lost_request_and_a_second_tab_repeat_nothing(visit, host):
    page = visit(f"#/game/{host.start(Terms())}", refusals=True)
    click_through(page, "lay")
    other = visit(page.url, refusals=True)
    waiting_for(other)
    page.route("**/move", lambda route: route.abort(), times=1)
    page.locator(OPEN_CARDS).first.click()
    expect(page.locator("#toast")).to_contain_text("may not have been made")
    assert waiting_for(page) == "lay"
    page.locator(OPEN_CARDS).first.dblclick(delay=60)
    for tab in (page, other):
        expect(tab.locator(".hand .card")).to_have_count(3)
    click_through(page, "deal")
    page.route(
        "**/next", lambda route: route.fulfill(status=503, json={"error": "the disk is full"}), times=1
    )
    press(page, "Next deal")
    expect(page.locator("#toast")).to_contain_text("disk is full")
    press(page, "Next deal")
    expect(other.locator(".hand .card")).to_have_count(6)


def test_the_keys_still_work_when_the_stream_outruns_a_reply_or_skips_a_step(visit, host, monkeypatch):
    game_id = host.start(Terms())
    page, held = visit(f"#/game/{game_id}"), []
    key_through([page], at("deal"))
    page.route("**/next", lambda route: held.append(route))
    page.keyboard.press("Enter")
    while not held:
        page.wait_for_timeout(10)
    reply = held[0].fetch()
    expect(page.locator(".hand .card")).to_have_count(6)
    assert page.evaluate(WAITING) == ""  # One request at a time, or the end of one would free the next.
    held[0].fulfill(response=reply)
    key_through([page], at("lay"))

    focused, (tell,) = parse_card(page.evaluate("document.activeElement.dataset.card")), host.listeners
    monkeypatch.setattr(host, "listeners", [])
    host.move_agent(host.move(game_id, 0, saved(page, host).step, [focused]), 1)
    tell(game_id)
    expect(page.locator(".hand .card")).to_have_count(3)
    expect(page.locator(OPEN_CARDS).first).to_be_focused()


def test_scores_are_pegged_one_at_a_time(visit, host):
    page = visit(f"#/game/{host.start(Terms())}", speed="fast")
    watch = "new MutationObserver(() => seen.add(document.querySelector('.board').ariaLabel))"
    waiting_for(page)
    page.evaluate(
        f"window.seen = new Set(); {watch}.observe(document.body, {{subtree: true, attributes: true}})"
    )
    page.evaluate(FAST_CLOCK)
    click_through(page, "deal")
    scores = dict.fromkeys(event.scores for turn in saved(page, host).turns for event in turn.events)
    assert page.evaluate("[...seen]") == [f"The board: {own} to {other}" for own, other in scores]
