import pytest

from voiceline.hardware.caller_id import unless_withheld


@pytest.mark.parametrize(
    "given",
    [
        *(None, "", "anonymous", "Restricted", "UNAVAILABLE", "asterisk", "0000000000"),
        *("+266696687", "266696687", "+7378742833", "+2562533", "+8656696", "+86282452253"),
        *("sip:anonymous@anonymous.invalid", "sip:x@anonymous.invalid", "anonymous.invalid"),
        "client:Anonymous",
    ],
)
def test_what_stands_for_a_withheld_number_is_none(given):
    assert unless_withheld(given) is None


@pytest.mark.parametrize("given", ["+441632960123", "007", "+12666966870", "sip:Desk@pbx.example"])
def test_any_other_caller_is_kept_as_given(given):
    assert unless_withheld(given) == given
