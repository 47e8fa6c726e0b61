"""The Python API for enrolling and verifying people from recordings."""

from collections.abc import Collection, Mapping, Sequence

from voiceline.ivr.errors import InputError, LockedError
from voiceline.ivr.home import Home
from voiceline.ivr.ids import checked_id
from voiceline.ivr.verification.challenges import open_challenge
from voiceline.ivr.verification.digits import check_enrolment, draw_digits
from voiceline.ivr.verification.enrolment import (
    FEWEST_TAKES,
    MOST_TAKES,
    NamedTake,
    enrol_from_files,
)
from voiceline.ivr.verification.file_claim import claim_with_files
from voiceline.ivr.verification.pin import checked_new_pin
from voiceline.ivr.verification.sources import Source, name_of, samples_of
from voiceline.store.calls import Verdict


class Verifier:
    """Safe to share between threads."""

    def __init__(self, home: Home) -> None:
        self.home = home

    def enrol(
        self,
        customer: str,
        takes: Sequence[Source],
        *,
        digits: Mapping[str, Source] | Sequence[tuple[str, Source]] = (),
        pin: str | None = None,
        channel: int | None = None,
        raw: str | None = None,
        replace: bool = False,
        only_new: bool = False,
        names: Sequence[str] = (),
        actor: str = "python",
    ) -> bool:
        """Enrol from three or more takes of the phrase, and give whether the customer is new.

        `digits` pairs each of six strings with its take. `names` are what an error calls the takes
        and then the strings, and `actor` is who the audit log names. `only_new` refuses any ID that
        exists, even one that is waiting to enrol.
        """
        checked_id(customer)
        if isinstance(takes, str | bytes | bytearray) or not isinstance(takes, Collection):
            raise InputError("give the takes as a list, with one recording in each place")
        if not FEWEST_TAKES <= len(takes) <= MOST_TAKES:
            wanted = f"{FEWEST_TAKES} to {MOST_TAKES}"
            raise InputError(f"an enrolment needs {wanted} takes, not {len(takes)}")
        if strings := list(digits.items() if isinstance(digits, Mapping) else digits):
            if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in strings):
                raise InputError("give each take of digits with its string, as in {'38160': take}")
            check_enrolment([said for said, _ in strings])
        pin = "" if pin is None else checked_new_pin(pin, customer)
        given = [*(("", take) for take in takes), *strings]
        names = names or [
            name_of(take) or f"take {said or number}"
            for number, (said, take) in enumerate(given, 1)
        ]
        named = [
            NamedTake(name, samples_of(take, channel, raw, name), said)
            for name, (said, take) in zip(names, given, strict=True)
        ]
        parts = named[: len(takes)], named[len(takes) :]
        return enrol_from_files(
            self.home, customer, *parts, pin, replace=replace, only_new=only_new, actor=actor
        )

    def challenge(self, customer: str, *, line: str = "python") -> str:
        """Five digits for the customer to say, good for one claim within two minutes.

        If they are never answered, that counts as a failure. Every ID gets digits, even if it is
        unknown or locked out, so that they can be shown to anyone.
        """
        try:
            return open_challenge(self.home, checked_id(customer), line)
        except LockedError:
            return draw_digits()

    def verify(
        self,
        customer: str,
        take: Source,
        second: Source | None = None,
        *,
        digits: Source | None = None,
        pin: str | None = None,
        channel: int | None = None,
        raw: str | None = None,
        line: str = "python",
    ) -> Verdict:
        """Make one real claim. `digits` is the take that answers the open challenge.

        A second take of the phrase is used if the first is unusable or, where no digits are
        checked, doubtful. After a `retry`, replace only the take that `unusable` names.
        """
        phrase = samples_of(take, channel, raw, "the take")
        spare, answer = (
            None if each is None else samples_of(each, channel, raw, name)
            for each, name in ((second, "the second take"), (digits, "the take of the digits"))
        )
        return claim_with_files(self.home, line, customer, phrase, spare, answer, pin).verdict
