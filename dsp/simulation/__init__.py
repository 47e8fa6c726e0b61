"""What handsets, codecs and lines do to speech."""
