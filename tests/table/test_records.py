import contextlib
import hashlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crib_env.errors import BadInput, IllegalMove
from crib_records.record import MAX_BYTES, parse_record, read_record
from crib_records.replay import RecordedGame, shuffle_fault
from table.games import SAMPLE, SAMPLES, new_game, random_game, random_steps

TEXT = SAMPLE.read_text(encoding="utf-8")


def changed(path, value):
    """The sample's text with one value replaced, or removed if it is `...`."""
    record = place = json.loads(TEXT)
    for key in path[:-1]:
        place = place[key]
    if value is ...:
        del place[path[-1]]
    else:
        place[path[-1]] = value
    return json.dumps(record)


def paths(value, path=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, item in inner for found in [(*path, key), *paths(item, (*path, key))]]


@pytest.mark.parametrize("sample", [SAMPLE, SAMPLES / "record-v2.json"], ids=["1", "2"])
def test_the_sample_opens_and_still_follows_from_its_seed(sample):
    played = RecordedGame(record := read_record(sample))
    assert played.game.over and played.game.scores == record.deals[-1].scores
    assert record.seed_hash == hashlib.sha256(record.seed.encode()).hexdigest()
    assert shuffle_fault(record) is None
    assert played.record.as_text() == sample.read_text(encoding="utf-8")


@pytest.mark.parametrize(("players", "terms"), [(2, {"muggins": True}), (3, {"version": 1}), (4, {})])
def test_a_record_resumes_at_every_step(players, terms):
    for played in random_steps(new_game(players, **terms)):
        again = RecordedGame(parse_record(played.record.as_text()))
        assert again.game.state.tolist() == played.game.state.tolist()
        assert [turn.events for turn in again.turns] == [turn.events for turn in played.turns]
        assert again.step == played.step


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_cards_alone_tell_the_game(players):
    played = random_game(players, 121, number=5)
    bare = played.record.model_copy(update={"seed": None, "seed_hash": None})
    assert [turn.events for turn in RecordedGame(bare).turns] == [turn.events for turn in played.turns]
    assert "no seed" in shuffle_fault(bare)


def test_a_discard_that_is_half_legal_changes_nothing():
    played = new_game()
    before, held = (played.record.as_text(), played.game.state.tolist()), played.game.legal_cards()
    for cards in ([held[0], held[0]], [held[0], min(set(range(52)) - set(held))], held[:1], held[:3]):
        with pytest.raises(IllegalMove):
            played.move(cards)
    assert (played.record.as_text(), played.game.state.tolist()) == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_a_record_reads_as_people_save_it(tmp_path, encoding):
    record = json.loads(TEXT)
    for deal in record["deals"]:
        deal["hands"] = [", ".join(hand).lower().replace("t", "10") for hand in deal["hands"]]
        deal[" Starter"] = deal.pop("starter").lower()
    record["seed"], record["VERSION"] = record["seed"].upper(), float(record.pop("version"))
    record["target"] = "61"
    (path := tmp_path / "game.json").write_text("\n" + json.dumps(record, indent=1), encoding, newline="\r\n")
    assert read_record(path) == read_record(SAMPLE)


DEAL = json.loads(TEXT)["deals"][0]


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (["version"], 4, "version 4"),
        (["version"], "\x1b[2J", r"version .\\x1b"),
        (["deals", 0, "remark"], "Oops", "needs .version.: 3"),
        (["muggins"], True, "needs .version.: 2"),
        (["deals", 0, "claims"], [2], "need .muggins"),
        (["version"], ..., "not a game record"),
        (["version"], True, "whole number"),
        (["players"], 3, "3 players but 2 names"),
        (["seat"], 2, "no seat 2"),
        (["target"], 100, "target"),
        (["names", 0], "\x1b[2J", "control character"),
        (["names", 0], "\ud800", "control character"),
        (["names", 0], "x" * 41, "at most 40"),
        (["started"], "0001-01-01T00:00:00+10:00", "started"),
        (["started"], "9999-12-31T23:59:59-10:00", "started"),
        (["seed"], "abc", "seed"),
        (["deal"], [], "did you mean 'deals'"),
        (["deals"], [DEAL] * 201, "at most 200"),
        (["deals", 1], DEAL, "deal 2 .* passes to seat"),
        (["deals", 0, "starter"], "5X", r"deals\[0\].starter: '5X' is not a card"),
        (["deals", 0, "starter"], DEAL["hands"][0][0], "dealt twice"),
        (["deals", 0, "crib"], "KS", "three players"),
        (["deals", 0, "dealer"], 3, "no seat 3"),
        (["deals", 0, "hands", 1, 0], ..., "hand of 6"),
        (["deals", 0, "discards", 0], [], "seat 0 has not discarded"),
        (["deals", 0, "discards", 0], DEAL["discards"][1], "does not hold"),
        (["deals", 0, "plays", 0], ..., "on the turn of"),
        (["deals", 0, "plays"], [*DEAL["plays"], DEAL["plays"][0]], "the deal is over"),
        (["deals", 0, "scores"], [29, 29], r"not \[29, 29\]"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(path, value, cause):
    with pytest.raises(BadInput, match=cause):
        RecordedGame(parse_record(changed(path, value)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" " * MAX_BYTES + TEXT, "limit"), ("[" * 100_000, "nested"), ("[]", "object"), (TEXT[:300], "line")],
    ids=["large", "deep", "array", "cut short"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text, cause):
    (path := tmp_path / "game.json").write_text(text, encoding="utf-8")
    with pytest.raises(BadInput, match=cause):
        read_record(path)


LEAVES = st.one_of(
    st.sampled_from([None, True, ..., "5H", "JS", "5h 5d", 61, 1e400, -(10**30)]),
    st.integers(-1, 5),
    st.text(max_size=6),
)
VALUES = LEAVES | st.lists(LEAVES.filter(lambda leaf: leaf is not ...), max_size=3) | st.just({"a": []})
PATHS = paths(json.loads(TEXT))


@settings(max_examples=400)
@given(st.sampled_from(PATHS) | st.sampled_from([path for path in PATHS if len(path) < 4]), VALUES)
@pytest.mark.slow
def test_any_changed_value_is_read_or_refused(path, value):
    with contextlib.suppress(BadInput):
        record = parse_record(changed(path, value))
        shuffle_fault(record)
        kept = RecordedGame(record).record
        assert RecordedGame(parse_record(kept.as_text())).record.as_text() == kept.as_text()


@settings(max_examples=200)
@given(st.integers(0, len(TEXT)), st.integers(0, 60), st.text('{}[]",:0159AJH\\ ', max_size=4))
def test_any_damaged_text_is_read_or_refused(start, length, patch):
    with contextlib.suppress(BadInput):
        played = RecordedGame(parse_record(TEXT[:start] + patch + TEXT[start + length :]))
        assert max(played.game.scores) <= played.game.target


def test_verify_accepts_the_sample_and_its_hash(crib):
    seal = json.loads(TEXT)["seed_hash"]
    assert crib("verify", SAMPLE, "--hash", seal[:12].upper(), "--json").json()["verified"]
    wrong = crib("verify", SAMPLE, "--hash", "0" * 12)
    assert wrong.status == 1 and "that you were shown" in wrong.out
    assert crib("verify", SAMPLE, "--hash", seal[:3]).status == 2


def test_verify_says_when_a_record_is_unfinished(crib, tmp_path):
    (tmp_path / "game.json").write_text(changed(["deals", -1], ...))
    assert "unfinished: it stops in deal 4" in crib("verify", "game.json").out
    assert [crib("verify", file, "--json").json()["finished"] for file in ("game.json", SAMPLE)] == [
        False,
        True,
    ]


def test_verify_catches_a_swapped_seed_or_a_stacked_deck(crib, tmp_path):
    other = random_game(number=1, version=1).record
    stacked = json.loads(other.as_text()) | {key: json.loads(TEXT)[key] for key in ("seed", "seed_hash")}
    for text, cause in [(changed(["seed"], other.seed), "SHA-256 is"), (json.dumps(stacked), "deal 1 has")]:
        (tmp_path / "game.json").write_text(text)
        ran = crib("verify", "game.json")
        assert ran.status == 1 and cause in ran.out
