"""The source of the encoder in revoice's bundled step. Training takes it from that step."""
