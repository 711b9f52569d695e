"""Playing at the page, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from crib_app.table.dealing import Terms
from crib_app.table.opponents import Opponents
from crib_app.table.stored_game import StoredGame
from crib_env.deck.cards import card_text, parse_card
from crib_records.record import Deal, parse_record
from crib_records.replay import RecordedGame
from table.games import new_game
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

pytestmark = pytest.mark.slow


def with_a_friend(visit, seat=1, players=2, best_of=1, **guests):
    owner = visit(refusals=True)
    for name, value in {"players": players, "best_of": best_of, "friends": seat}.items():
        owner.check(f"[name={name}][value='{value}']")
    owner.get_by_label("Your name").fill("Meg")
    press(owner, "Deal")
    expect(owner.get_by_alt_text("QR code")).to_have_js_property("complete", True)
    guest = visit(link := owner.get_by_label("Link", exact=True).input_value(), refusals=True, **guests)
    guest.link = link
    guest.get_by_label("Your name").fill("<b>Ann</b>")
    press(guest, "Sit down")
    expect(owner.locator("dialog")).to_have_count(0)
    expect(owner.locator(".others")).to_contain_text("<b>Ann</b>")
    assert waiting_for(guest) == "discard" and "seat=" not in guest.url
    return owner, guest


def resign(page):
    press(page, "Resign")
    page.locator("dialog .danger").click()


def check_the_end(page, host, seat=0):
    played = saved(page, host)
    scores = played.game.scores
    assert played.game.over
    assert list(map(int, page.locator(".score").all_inner_texts())) == scores[seat + 1 :] + scores[: seat + 1]
    expect(page.locator(".ending h2")).to_contain_text(re.compile(r"wins?\..* 61–"))  # noqa: RUF001
    expect(page.locator(".shuffle")).to_contain_text(played.record.seed)
    assert page.locator(".counted").count() == played.game.players + 1 and page.inner_text(".reason")
    return played


def test_a_match_and_a_rematch_from_one_invitation_are_found_after_a_restart(visit, served, host):
    owner, guest = pages = with_a_friend(visit, best_of=3)
    assert not guest.get_by_role("button", name="Hint").is_visible()
    stranger = visit(guest.link, refusals=True)
    expect(stranger.locator(".notice")).to_contain_text("has been used")
    stranger.goto(served.guests)
    expect(stranger.locator(".notice")).to_contain_text("by invitation")
    assert not stranger.locator("nav a:visible").count()
    stranger.close()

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
    resign(pages[winner])
    for page in pages:
        expect(page.locator(".ending")).to_contain_text(re.compile("resigns?.*The match stands at"))
        page.get_by_role("link", name="Next game").click()
        expect(page.locator(".deal h2")).to_contain_text("Game 3")
    press(owner, "Resign")
    expect(owner.locator("dialog")).to_contain_text("and loses you the match")
    owner.locator("dialog .danger").click()
    expect(guest.locator(".tally")).to_have_text("You win the match, 2–1.")  # noqa: RUF001
    expect(guest.locator(".lesson")).to_contain_text("In this match it counts as one game.")

    press(guest, "Rematch")
    press(owner, "Join the rematch")
    for page in pages:
        expect(page.locator(".deal h2")).to_contain_text("Game 1")
    key_through(pages, lambda page, _: page.locator(".laid:not(.cut)").count())
    for game in (1, 2):
        expect(guest.locator(".deal h2")).to_contain_text(f"Game {game}")
        resign(guest)
        for page in pages if game == 1 else ():
            page.get_by_role("link", name="Next game").click()
    expect(owner.locator(".tally")).to_contain_text("You win the match")

    served.restart()
    for page, other, results in [
        (owner, "<b>Ann</b>", ["Won 2", "Lost 1"]),
        (guest, "Meg", ["Lost 0", "Won 2"]),
    ]:
        page.reload()
        page.get_by_role("link", name="History").click()
        expect(page.locator(".games tbody td:nth-child(2)")).to_have_text([other] * 5)
        expect(page.locator(".matches tbody td:nth-child(3)")).to_contain_text(results)
    expect(guest.locator("nav a:visible")).to_have_text(["Play", "History"])

    guest.get_by_role("link", name="Review").last.click()
    expect(guest.locator("h1")).to_contain_text("Won" if winner else re.compile("Lost|Skunked"))
    with guest.expect_download() as download:
        press(guest, "Export")
    assert parse_record(download.value.path().read_text(encoding="utf-8")).seat == 1


def test_two_people_against_two_agents_with_a_dropped_line(visit, host):
    owner, guest = pages = with_a_friend(visit, seat=2, players=4, width=360)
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
    key_through(pages, at("deal"), players=4)
    expect(guest.locator(".counted")).to_have_count(5)
    press(owner, "Friends’ seats")  # noqa: RUF001
    expect(owner.locator("dialog h3")).to_contain_text("your partner, is at the table")


def test_a_game_with_muggins(visit, host):
    page = visit()
    page.get_by_label("Muggins").check()
    press(page, "Deal")
    assert waiting_for(page) == "discard"
    key_through([page], at("claim"))
    check_every_screen(page, ".own-count input", ".own-count button", ".counted:last-child .card")
    assert page.locator(".own-count input").bounding_box()["width"] > 50
    assert page.locator(".total").last.inner_text() == ""
    key_through([page], at("deal"))
    pegged = [f"+{event.pegged}" for event in saved(page, host).events if event.kind in ("hand", "crib")]
    assert page.locator(".log b").all_inner_texts()[-3:] == pegged and "You claim 2" in page.inner_text(
        ".log"
    )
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
    expect(page.locator("[name=speed][value=instant]")).to_be_focused()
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
    expect(page.locator(".note p")).to_contain_text("You said 1: you missed 5.")
    expect(page.locator(".lesson")).to_contain_text("A flush is")
    press(page, "Show me")
    expect(page.locator("dialog .item").first).to_be_visible()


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

    focused = parse_card(page.evaluate("document.activeElement.dataset.card"))
    (tell,) = host.listeners
    monkeypatch.setattr(host, "listeners", [])
    host.move_agent(host.move(game_id, 0, saved(page, host).step, [focused]), 1)
    host.listeners.append(tell)
    tell(game_id, True)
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


def test_seven_tabs_and_a_proxy_that_buffers_events_all_keep_up(visit, host):
    owner, guest = with_a_friend(visit)
    guest.route("**/events", lambda route: None)  # Nothing ever comes through.
    guest.reload()
    tabs = [owner.context.new_page() for _ in range(6)]
    for tab in tabs:
        tab.goto(owner.url)
        assert waiting_for(tab) == "discard"
    for page in (guest, tabs[0]):
        key_through([page], lambda page, _: page.locator(".thrown").count())
    starter = card_text(saved(owner, host).record.deals[0].starter)
    for page in (guest, owner, tabs[-1]):
        expect(page.locator(".deck .card")).to_have_attribute("data-card", starter)
    expect(owner.locator(".away")).to_have_count(0)


def test_seats_are_changed_with_care_and_a_dead_link_is_not_offered(visit, served):
    owner, guest = with_a_friend(visit, best_of=3)
    press(guest, "Settings")
    press(guest, "Use another device")
    phone = visit(guest.get_by_label("Link", exact=True).input_value(), width=390, refusals=True)
    guest.close()
    press(phone, "Carry on as <b>Ann</b>")
    expect(phone.locator(".resume")).to_contain_text(re.compile("against Meg.*Game 1 of a best of 3"))
    phone.click(".resume")
    assert waiting_for(phone) == "discard"

    press(owner, "Friends’ seats")  # noqa: RUF001
    press(owner, "New link")
    assert waiting_for(phone) == "discard"
    press(owner, "Unseat them")
    expect(phone.locator(".notice")).to_contain_text("given to another")
    expect(owner.get_by_alt_text("QR code")).to_be_visible()

    served.restart(share=False)
    expect(owner.locator("dialog .fault")).to_contain_text("Friends cannot reach this table")
    expect(owner.get_by_alt_text("QR code")).to_have_count(0)


def test_a_visitor_plays_blind_and_resigns_during_a_slow_show(visit, served, host):
    served.restart(Opponents("greedy", public=True, blind=True))
    page = visit(served.guests)
    expect(page.locator(".recorded")).to_contain_text("are recorded")
    page.get_by_label("Your name").fill("Visitor")
    press(page, "Sit down")
    press(page, "Deal")
    key_through([page], lambda page, waiting: waiting == "lay" and page.locator(".hand .card").count() == 1)
    set_speed(page, "slow")
    page.keyboard.press("Enter")
    while not saved(page, host).game.deal_over:
        page.wait_for_timeout(20)
    expect(page.locator(".game")).to_have_attribute("data-step", str(saved(page, host).step))
    assert "Beginner" not in page.inner_text("main")
    own, other = saved(page, host).game.scores
    press(page, "Resign")
    assert page.locator(".score").all_inner_texts() == [str(other), str(own)]
    expect(page.locator("dialog")).to_contain_text(f"At {own}\N{EN DASH}{other} ")
    page.locator("dialog .danger").click()
    expect(page.locator(".revealed")).to_have_text("The agent was Beginner.")
