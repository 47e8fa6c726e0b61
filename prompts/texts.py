"""Everything that the service says. Each text has a recording of the same name."""

DEFAULT_PHRASE = "We were away a year ago"

TEXTS = {
    "welcome": "Voice verification.",
    "ask_id": "Key your I.D., then the hash key. To enrol, press star.",
    "ask_own_id": "Key your I.D., then the hash key.",
    "ask_code": "Key your enrolment code, then the hash key.",
    "ask_consent": (
        "We will keep a voiceprint, only to check that it is you. You can have it deleted at any"
        " time. To agree, press one. To stop, press two."
    ),
    "nothing_keyed": "Sorry, I did not get that.",
    "wrong_code": "That I.D. and code were not accepted.",
    "five_takes": "You will say your phrase five times, in your usual voice.",
    "ask_phrase": "After the tone, say:",
    "phrase": DEFAULT_PHRASE + ".",
    "ask_own_phrase": "After the tone, say your pass phrase.",
    "six_strings": "Now you will say six strings of digits.",
    "ask_digits": "After the tone, say these digits:",
    **{f"digit_{digit}": str(digit) for digit in range(10)},
    "ask_pin": "Key your PIN, then the hash key.",
    "ask_new_pin": "Choose a PIN of four to twelve digits. Key it, then the hash key.",
    "ask_pin_again": "Key the same PIN again, then the hash key.",
    "weak_pin": "That PIN is too easy to guess, or the wrong length.",
    "pins_differ": "Those were not the same.",
    "once_more": "Once more, please.",
    "silent": "I did not hear you.",
    "short": "That was too short. Please say all of it.",
    "long": "That was too long. Please say only what I ask for.",
    "quiet": "That was too quiet. Please speak up.",
    "clipped": "That was too loud. Please move back a little.",
    "noisy": "There is too much noise. Please find a quieter place.",
    "cut_off": "Part of that was cut off. Please wait for the tone.",
    "not_speech": "That did not sound like speech.",
    "odd_take": "One of those was not like the others.",
    "accepted": "Thank you. Your voice is verified.",
    "rejected": "Sorry, your voice could not be verified.",
    "not_admitted": "Sorry, you could not be let in. Please ask for help.",
    "enrolled": "Thank you. You are now enrolled.",
    "not_enrolled": "You have not been enrolled.",
    "try_later": "Please try again later.",
    "fault": "Sorry, the service has a fault.",
    "offer_help": "For help, press zero.",
    "please_hold": "Please hold.",
    "transfer_failed": "Sorry, I could not put you through. Please call again later.",
    "goodbye": "Goodbye.",
}
