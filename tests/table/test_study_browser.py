"""The screens for study, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from crib_env.deck.cards import parse_card
from crib_env.deck.counting import score_hand, score_play
from table.pages import (
    NAMES,
    OPEN_CARDS,
    cards_in,
    fits,
    press,
)
from table.sitting import SAMPLE, SAMPLES, play_until, start

pytestmark = pytest.mark.slow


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
    answer_puzzle(page, 2)
    page.get_by_label("At any score").check()
    expect(page.locator(".placeholder")).to_be_visible()
    answer_puzzle(page, 2)
    page.get_by_role("link", name="Lay a card").click()
    answer_puzzle(page, 1)
    page.get_by_role("link", name="Your mistakes").click()
    expect(page.locator(".notice")).to_contain_text("once a game has been reviewed")


def answer_puzzle(page, cards):
    expect(page.locator(".puzzle .placeholder")).to_be_visible()
    for place in range(cards):
        page.locator(OPEN_CARDS).nth(place).click()
    press(page, "Check")
    expect(page.locator(".prompt")).to_contain_text(re.compile(r"Yours ranks \d+ of \d+"))
    expect(page.locator(".moves .chosen")).to_have_count(1)


def pick(page, cards):
    deck = page.locator(".deck-grid button")
    for text in cards.split():
        if text == "go":
            press(page, "Go")
        else:  # This waits for the card to be one that could come next.
            deck.nth(13 * "SHCD".index(text[1]) + "A23456789TJQK".index(text[0])).click()
        expect(page.locator(".picker[aria-busy]")).to_have_count(0)


def test_a_deal_is_entered_by_clicking_reviewed_and_tried_again(visit):
    page = visit("#/enter", width=375, refusals=True)
    page.get_by_label("Against").fill("<b>Pat")
    page.get_by_label("Scores at the start").fill("40*-45")
    page.get_by_label("Scores at the start").blur()
    pick(page, "2C 7D 8H 9C 9D KH 9C 2C")
    press(page, "Undo")
    pick(page, "9D 6S 9H 7D")
    page.reload()
    expect(page.locator(".picker .prompt")).to_have_text("Deal 1. The count is 16. What did <b>Pat lay?")
    pick(page, "JD 2C go")
    expect(page.locator(".picker .prompt")).to_have_text("Deal 1. What did <b>Pat lead?")
    pick(page, "6C KH 7H 8H 3D QC")
    expect(page.get_by_label("Scores on the board")).to_have_value("56-51")
    page.get_by_label("Scores on the board").fill("56-5l")
    press(page, "Next deal")
    expect(page.locator(".answer .fault")).to_contain_text("Deal 1, the scores")
    page.get_by_label("Scores on the board").fill("54-51")
    press(page, "Next deal")
    expect(page.locator(".picker .prompt")).to_contain_text("Deal 2")
    assert fits(page)
    press(page, "Review what is here")
    expect(page.locator(".notes")).to_contain_text("A miscount in deal 1")
    expect(page.locator("h1")).to_have_text("So far, 54\N{EN DASH}51")
    expect(page.locator(".sheet")).to_contain_text("<b>Pat")
    expect(page.locator(".tiles li").first).to_contain_text("Discard · your crib")
    assert fits(page)
    page.get_by_role("link", name="Practice").click()
    page.get_by_role("link", name="Your mistakes").click()
    answer_puzzle(page, 1 + ("two cards" in page.inner_text(".position .prompt")))
    expect(page.locator(".ranking")).to_contain_text("In the game you")


def test_analysis_asks_plays_on_and_recovers_from_a_lost_request(visit):
    page = visit(
        "#/analysis?players=4&dealer=1&hand=KH+QH+2D+2C&discards=JH&starter=6C&plays=QS+9H+2D+7S+AD",
        refusals=True,
    )
    expect(page.get_by_label("Cards laid")).to_have_attribute("aria-invalid", "true")
    page.route("**/api/analysis", lambda route: route.abort(), times=1)
    press(page, "East")
    expect(page.locator(".fault")).to_contain_text("not answering")
    press(page, "Analyse")
    page.locator(".moves button").click()
    expect(page.get_by_label("Cards laid")).to_have_value(re.compile("East AD, You 2C$"))
    expect(page.get_by_label("Scores")).to_have_value("2-0")
    expect(page.locator(".picker .prompt")).to_have_text("What did West lead?")
    page.get_by_label("Players").select_option("Three")
    expect(page.get_by_label("Dealer")).to_have_value("1")


def test_a_replay_ends_in_a_comparison(visit, host, client):
    first = play_until(client, start(client))["id"]
    again = play_until(client, client.get(f"/api/games/{host.replay(first)}").json())["id"]
    page = visit(f"#/game/{again}")
    page.get_by_role("link", name="Compare the two games").click()
    deals = [len(host.store.load(game).record.deals) for game in (first, again)]
    expect(page.locator(".sheet")).to_have_count(sum(deals))
    expect(page.locator(".heading")).to_contain_text("Over the two games you finish")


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
    page.set_input_files("[type=file]", [SAMPLES / "written" / "record-card-left-out.json", SAMPLE])
    expect(page.locator(".message .fault")).to_have_text("Deal 3 stops short: South still holds 3D.")
    press(page, "Dismiss")
    expect(page.locator(".message")).to_have_count(1)
    expect(page.locator(".games tbody tr")).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Export")
    assert download.value.path().read_text(encoding="utf-8") == SAMPLE.read_text(encoding="utf-8") and fits(
        page
    )
    press(page, "Delete")
    page.locator("dialog .danger").click()
    expect(page.locator(".notice")).to_contain_text("No games yet")

    page.get_by_role("link", name="Learn").click()
    expect(page.locator(".total")).to_have_text(["12", "14", "4", "0", "0", "0", "28", "29"])
    rows = [row.split("\t") for row in page.locator(".worked-play tbody tr").all_inner_texts()]
    laid = [parse_card(name) for name in page.locator(".worked-play .chip").evaluate_all(NAMES)]
    assert sum(int(row[3] or 0) for row in rows) == 2 + sum(
        score_play(count[: place + 1]).total for count in (laid[:5], laid[5:]) for place in range(len(count))
    )
    assert fits(page)
