"""The screens for study, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from crib_env.deck.cards import parse_card
from crib_env.deck.counting import score_hand, score_play
from table.games import SAMPLE, SAMPLES, play_until, start
from table.pages import (
    NAMES,
    OPEN_CARDS,
    cards_in,
    fits,
    press,
)

pytestmark = pytest.mark.slow
NOTED = SAMPLES / "noted"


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
        expect(page.locator(".item")).to_have_count(len(count.combinations))
        expect(page.locator(".item.missed")).to_have_count(0)
        press(page, "Next hand")
    page.get_by_role("button", name="Check: 0 points").click()
    assert set(page.locator(".item em").all_inner_texts()) == {"missed"}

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
    expect(page.locator(".explanation li .chip").first).to_be_visible()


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
    expect(page.get_by_label("Scores on the board")).to_have_attribute("placeholder", "56-51")
    page.get_by_label("Scores on the board").fill("56-5l")
    press(page, "Next deal")
    expect(page.locator(".answer .fault")).to_contain_text("Deal 1, the scores: give 2 scores, yours first")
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


def reviews_in(page):
    """The text of each game's review, from History."""
    texts = []
    for place in range(page.locator(".games tbody tr").count()):
        page.locator(".games").get_by_role("link", name="Review").nth(place).click()
        expect(page.locator(".graph svg")).to_be_visible()
        texts.append(page.text_content("main"))
        page.get_by_role("link", name="History").click()
    return sorted(texts)


def test_a_game_with_an_unseen_crib_is_reviewed_mended_finished_exported_and_imported(
    visit, served, host, open_store, tmp_path
):
    page = visit("#/enter", refusals=True)
    page.get_by_label("Game to").select_option("121")
    page.get_by_label("Scores at the start").fill("96-100")
    page.get_by_label("Scores at the start").blur()
    pick(page, "2C 7D 8H 9C 9D KH 2C KH 6S 9H 9C JD go 9D 6C 8H 7H 7D")
    press(page, "I didn\N{RIGHT SINGLE QUOTATION MARK}t see")
    expect(page.locator(".picker .prompt")).to_have_text("Deal 1 is in.")  # and the game is not over
    press(page, "Next deal")
    expect(page.locator(".deal-in .fault")).to_contain_text("Give the crib")
    page.get_by_label("Scores on the board").fill("117-113")
    page.get_by_label("Against").fill("Pat")
    page.get_by_label("Against").blur()
    expect(page.locator(".deal-in")).to_contain_text("Pat")
    expect(page.get_by_label("Scores on the board")).to_have_value("117-113")
    press(page, "Review")
    expect(page.locator("h1")).to_have_text("So far, 117\N{EN DASH}113")
    expect(page.locator(".notes")).to_contain_text("Pat's cards make 114")

    page.evaluate("sessionStorage.clear()")  # It is reopened from the stored game, as on another day.
    page.get_by_role("link", name="Edit or carry on").click()
    press(page, "Mend deal 1")
    page.get_by_label("Scores after").fill("17-14")
    press(page, "Save")
    expect(page.locator("dialog .fault")).to_contain_text("backwards")
    page.get_by_label("Scores after").fill("117-114")
    press(page, "Save")
    expect(page.locator(".entered .slip")).to_have_count(0)
    pick(page, "4C 4D 5H 6S JC KD JC KD 3C 4C 4H")
    press(page, "Review what is here")
    expect(page.locator("h1")).to_have_text("So far, 117\N{EN DASH}116")
    page.evaluate("sessionStorage.clear()")
    page.get_by_role("link", name="Edit or carry on").click()
    expect(page.locator(".picker .prompt")).to_have_text("Deal 2. The count is 8. What did you lay?")
    pick(page, "4D")
    press(page, "Review")
    expect(page.locator("h1")).to_have_text("Won, 121\N{EN DASH}116")

    page.get_by_role("link", name="History").click()
    expect(page.locator(".games tbody tr")).to_have_count(1)  # Each review replaced the one before.
    page.set_input_files("[type=file]", [NOTED / "whole-crib.json", NOTED / "unrelated-a.json"])
    expect(page.locator(".games tbody tr")).to_have_count(3)
    before = reviews_in(page)
    with page.expect_download() as download:
        press(page, "Export all")
    download.value.save_as(packed := tmp_path / "games.zip")

    host.store = open_store("empty")
    served.restart()
    page = visit("#/history")
    expect(page.locator(".notice")).to_contain_text("No games yet")
    page.set_input_files("[type=file]", packed)
    expect(page.locator(".message")).to_contain_text("3 games imported")
    expect(page.locator(".games tbody tr")).to_have_count(3)
    assert reviews_in(page) == before


def test_each_sample_gets_its_result_from_import(visit):
    page = visit("#/history", refusals=True)
    results = {
        "unrelated-a": "Imported",
        "unrelated-b": "Imported",
        "scores-go-backwards": "the deal's points and not the running score",
        "escape-in-version": r"\x1b[2J",
        "counts-in-brackets": "Imported",
        "whole-crib": "Imported",
        "miscount-with-unseen-throw": "South's cards make 100",
        "notes-key": "Tuesday club night",
        "player-called-jack": "Jack's cards make 100",
        "date-as-number": "It is already here",  # as the sample with that date in words
        "utf8-read-as-cp1252": "Imported",
    }
    expect(page.locator(".notice")).to_be_visible()
    page.set_input_files("[type=file]", [NOTED / f"{name}.json" for name in results])
    expect(page.locator(".games tbody tr")).to_have_count(8)
    for message, words in zip(page.locator(".message").all_inner_texts(), results.values(), strict=True):
        assert words in message and not ("unrelated" in message and "correction" in message)
    games = page.inner_text(".games")
    assert (games.count("11\N{EN DASH}2"), games.count("115\N{EN DASH}99")) == (2, 3)
    assert games.count("Dec 20, 2026") == 3
    press(page, "Replace the first")
    expect(page.locator("dialog")).to_contain_text("gone for good")
    press(page, "Cancel")
    page.locator(".games tr", has_text="23\N{EN DASH}14").get_by_role("link", name="Edit").click()
    expect(page.locator(".entered")).to_contain_text("South")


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
    page.locator(".moves .play-on").click()
    expect(page.get_by_label("Cards laid")).to_have_value(re.compile("East AD, You 2C$"))
    expect(page.get_by_label("Scores")).to_have_value("2-0")
    expect(page.locator(".picker .prompt")).to_have_text("What did West lead?")
    page.get_by_label("Players").select_option("Three")
    expect(page.get_by_label("Dealer")).to_have_value("1")

    page.goto(page.url.split("?")[0] + "?hand=2C+3D+5H+7S+8S+JD&dealer=0&scores=3-4*")
    expect(page.locator(".answer")).to_contain_text("The star in the scores contradicts Dealer")
    page.get_by_label("Dealer").select_option("You")
    expect(page.locator(".answer .crib")).to_have_text("Your crib")
    page.get_by_label("Scores").fill("60-70")
    page.get_by_label("Scores").blur()
    expect(page.locator(".standing")).to_contain_text("You 60")
    assert "dealer=0&scores=60-70" in page.url
    page.locator(".moves .why").last.click()
    expect(page.locator(".explanation")).to_contain_text("more games in every 100")
    page.locator(".moves .play-on").first.click()
    expect(page.locator(".picker .prompt")).to_have_text("Click the starter.")
    expect(page.get_by_label("Scores")).to_have_value("60-70")
    expect(page.get_by_label("Dealer")).to_have_value("0")


def test_a_replay_ends_in_a_comparison(visit, host, client):
    first = play_until(client, start(client))["id"]
    again = play_until(client, client.get(f"/api/games/{host.replay(first)}").json())["id"]
    page = visit(f"#/game/{again}")
    page.get_by_role("link", name="Compare the two games").click()
    deals = [len(host.store.load(game).record.deals) for game in (first, again)]
    expect(page.locator(".sheet")).to_have_count(sum(deals))
    expect(page.locator(".heading")).to_contain_text("Over the two games you finish")
    assert ("had the same cards" in page.inner_text(".heading")) == (deals[0] == deals[1])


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
