// What a first game says at each phase. These explain; the server decides.
export function lesson(game, showing) {
  if (game.outcome !== null) return "That is the game. The review shows where it was won or lost.";
  if (showing) {
    return "The show. Each hand counts with the starter, the dealer’s last, and then the crib. Point at a phrase to see its cards.";
  }
  if (game.discarding) {
    const advice = game.own_crib
      ? "It counts for you, so give it fives, pairs or touching cards."
      : "It is not yours, so give it cards far apart, and never a five.";
    return `The discard. Keep four cards that make fifteens, pairs and runs. The rest go to the crib, the dealer’s extra hand. ${advice}`;
  }
  if (game.legal.length && game.legal.length < game.hand.length) {
    return "The count may not pass 31. Whoever cannot play says go; the last card pegs 1, or 2 for exactly 31, and the count starts again.";
  }
  if (!game.plays.length || game.count === 0) {
    return "The play. Cards are laid in turn and their values added: aces 1, court cards 10. A lead under five cannot be made into fifteen.";
  }
  return "Peg 2 for making the count 15 or 31, 2 for pairing the last card, and a point a card for a run of three or more, in any order.";
}
