"""Features version 2: the lookahead over the other seat's range."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from crib_agents import load
from crib_agents.core.rank_sets import hand_numbers
from crib_agents.features import discard, play
from crib_agents.network.checkpoints import Checkpoint, write_checkpoint
from crib_agents.network.net import NetAgent, ShippedNet
from crib_agents.network.opener import without_opener
from crib_env import BadInput, Game, View
from crib_env import layout as at
from crib_env.engine import rules
from crib_env.formats.position import Position
from crib_training.arena import evaluate
from crib_training.lookahead import with_lookahead

NET = ShippedNet().network(2)


@pytest.mark.slow
def test_against_a_last_card_that_is_known_it_matches_the_rules():
    """Told that the other seat keeps one hand alone, it must find what playing each card out gives."""
    found = []
    for seed in range(200):
        game = Game(seed=seed)
        game.state[at.SCORES : at.SCORES + 2] = 10  # where every point is worth about the same
        while game.state[at.LAID] < 5:
            game.play(int(NET.choose(game.view(game.turn)[None])[0, 0]))
        view, seat = game.view(game.turn), game.turn
        theirs = game.state[rules.hand_at(1 - seat) :][: at.KEPT] // 4
        if (
            View(view).held != [2 - (other != seat) for other in range(2)]
            or not NET.lookahead.features(view[None])[0][0]
        ):
            continue
        openings = np.zeros_like(NET.checkpoint.tensors["lookahead.openings"])
        openings[:, :, hand_numbers(3)[theirs[:3] @ [1, 13, 169]]] = 1
        knowing = NetAgent(
            Checkpoint(NET.checkpoint.header, NET.checkpoint.tensors | {"lookahead.openings": openings})
        )
        leads = []
        for card in game.legal_cards():
            rules.move(end := game.state.copy(), card)
            while end[at.PHASE] == at.PLAYING:
                rules.move(end, end[rules.hand_at(end[at.TURN])])
            leads.append(int(end[at.SCORES + seat]) - int(end[at.SCORES + 1 - seat]))
        worths = knowing.lookahead.features(view[None])[1][0]
        found.append((worths[1] - worths[0], leads[1] - leads[0]))
    worth, points = np.array(found).T
    assert np.count_nonzero(points) > 5
    assert worth == pytest.approx(points, rel=0.6, abs=0.2)  # The shows to come change what a point is worth.
    assert worth @ points / (points @ points) == pytest.approx(1, abs=0.15)


def test_it_changes_only_the_values_of_late_cards():
    views = []
    for seed in range(30):
        game = Game(seed=seed)
        while not game.deal_over:
            views.append(game.view(game.turn))
            game.play(int(NET.choose(views[-1][None])[0, 0]))
    views = np.array(views)
    changed = (NET.values(views) != NET.trunk.values(views)).any(axis=1)
    their_cards = views[np.arange(len(views)), at.HELD + 1 - views[:, at.TURN]]
    assert set(their_cards[changed]) == {1, 2} and changed.sum() > 30


@pytest.mark.slow
def test_a_fitted_lookahead_opens_from_its_file_and_outpegs_its_network(tmp_path):
    write_checkpoint(tmp_path / "net.safetensors", with_lookahead(NET.trunk, deals=10_000))
    fitted = load(tmp_path / "net.safetensors")
    assert fitted.checkpoint.header.features_version == 2
    assert evaluate(fitted, NET.trunk, 2000, adjust=False, cores=1).points_gained.play > 0.005


def test_a_lookahead_for_another_game_or_with_a_part_missing_is_refused():
    header, tensors = NET.checkpoint.header, dict(NET.checkpoint.tensors)
    with pytest.raises(BadInput, match="only for two players who play to win"):
        NetAgent(Checkpoint(header.model_copy(update={"objective": "skunk"}), tensors))
    del tensors["lookahead.habits"]
    with pytest.raises(BadInput, match=r"lookahead\.habits is missing"):
        NetAgent(Checkpoint(header, tensors))


def test_the_lists_still_have_the_ids_that_stored_networks_were_trained_on():
    assert NET.features.vocabulary == {"discard": discard.SIZE, "play": play.SIZE}


def test_a_stored_network_with_a_lookahead_and_an_opener_still_plays_as_it_did(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "features-v3.safetensors.gz"
    (tmp_path / "net.safetensors").write_bytes(gzip.decompress(sample.read_bytes()))
    net = load(tmp_path / "net.safetensors")
    deal = {"seat": 0, "dealer": 1, "scores": (40, 50), "discards": "9C QD", "starter": "8S"}
    lead = Position(hand="2C 4D 6D KH", **deal).to_view()[None]
    late = Position(hand="2C 6D", plays=[(0, "4D"), (1, "3S"), (0, "KH"), (1, "AC")], **deal).to_view()[None]
    assert net.odds(lead)[0, :4] == pytest.approx([0.0075, 0.0366, 0.0060, 0.9498], abs=1e-3)
    for each in net, NetAgent(without_opener(net.checkpoint)):
        assert each.values(late)[0, :2] == pytest.approx([-0.2941, 0.2567], abs=1e-3)
