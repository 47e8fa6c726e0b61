"""What a test may need from outside the checkout. The rigs need some of the same things."""

from scripts.rigs.needs import SHARED, need, need_module, need_program, need_speech

__all__ = ["SHARED", "need", "need_module", "need_program", "need_speech"]
