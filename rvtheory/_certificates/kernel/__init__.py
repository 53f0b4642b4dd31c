"""The rules of a derivation. The same code makes a derivation's facts and replays its certificate."""
