"""Speaker networks that an attacker trains from scratch, on clean or on masked speech."""
