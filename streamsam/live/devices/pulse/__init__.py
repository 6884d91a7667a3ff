"""PulseAudio and PipeWire, which both speak PulseAudio's protocol."""
