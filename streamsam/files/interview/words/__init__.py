"""A recording's words: bleeps, transcripts and subtitles."""
