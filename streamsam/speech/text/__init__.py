"""What was said: words with their times, transcripts and subtitles."""
