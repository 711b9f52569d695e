// Quiet sounds, made on the spot: a card on the felt, a peg in its hole, and the end of a game.
/** @import { Happening } from "./types" */
import { settings } from "../parts/settings.js";

/** @type {AudioContext | undefined} */
let audio;

/** @type {(pitch: number, delay: number, length: number, volume: number) => void} */
function tone(pitch, delay, length, volume) {
  audio ??= new AudioContext();
  const start = audio.currentTime + delay;
  const loudness = audio.createGain();
  const voice = new OscillatorNode(audio, { type: "triangle", frequency: pitch });
  loudness.gain.setValueAtTime(volume, start);
  loudness.gain.exponentialRampToValueAtTime(0.0001, start + length);
  voice.connect(loudness).connect(audio.destination);
  voice.start(start);
  voice.stop(start + length);
}

/** @type {(event: Happening, won: boolean) => void} */
export function sound(event, won) {
  // Browsers allow no sound before the first click or key.
  if (!settings.sound || !navigator.userActivation?.hasBeenActive) return;
  if (event.kind === "win") {
    for (const [index, pitch] of (won ? [392, 494, 587] : [330, 262]).entries()) {
      tone(pitch, 0.14 * index, 0.4, 0.05);
    }
  }
  if (["discard", "cut", "lay"].includes(event.kind)) tone(170, 0, 0.07, 0.12);
  if (event.points) tone(880, 0.1, 0.09, 0.04);
}
