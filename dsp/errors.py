"""What the analysis of a take can raise."""


class NoSpeechError(ValueError):
    """A take holds too little sound to analyse."""
