"""Weekly hours and dates, as operators write them."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import voiceline
from voiceline import InputError
from voiceline.ivr.times.hours import checked_hours, is_open
from voiceline.ivr.times.listed import listed_end
from voiceline.ivr.times.moments import end_of, last_day, period, zone_named


def opens(hours, utc):
    return is_open(checked_hours(hours, "Europe/Madrid"), datetime.fromisoformat(f"{utc}Z"))


@pytest.mark.parametrize(
    ("hours", "last_closed", "first_closed"),
    [
        ("mon-fri 08:00-18:00", "2027-01-04 06:59", "2027-01-04 17:00"),
        ("mon-fri 08:00-18:00", "2027-07-05 05:59", "2027-07-05 16:00"),
        ("Monday \N{EN DASH} Friday 8:00 - 18:00 UTC", "2027-07-05 07:59", "2027-07-05 18:00"),
        ("mon,wed 08:00-14:00 15:00-18:00; sat 9:00-9:30", "2027-01-06 13:59", "2027-01-06 17:00"),
        ("Mon-Fri 9-17 europe/madrid", "2027-01-04 07:59", "2027-01-04 16:00"),
        ("mon 09:00-05:00+1 utc", "2027-01-04 08:59", "2027-01-05 05:00"),
        ("sun 22:00-06:00", "2027-01-03 20:59", "2027-01-04 05:00"),
        ("fri-mon 00:00-24:00", "2027-01-07 22:59", "2027-01-11 23:00"),
        ("sat 22:00-06:00", "2027-03-27 20:59", "2027-03-28 04:00"),  # a night of seven hours
        ("sat 22:00-06:00", "2027-10-30 19:59", "2027-10-31 05:00"),  # and one of nine
        ("sun 02:30-04:00", "2027-03-28 00:59", "2027-03-28 02:00"),  # 02:30 never comes
    ],
)
def test_hours_follow_the_clock_on_the_wall(hours, last_closed, first_closed):
    moment, step = datetime.fromisoformat(last_closed), timedelta(minutes=1)
    assert not opens(hours, moment)
    while opens(hours, moment := moment + step):
        pass
    assert moment == datetime.fromisoformat(first_closed)


def test_hours_with_no_zone_are_kept_in_the_machines(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    done = voiceline("group", "set", "lab", "--hours", "Mon-Fri 9-17")
    assert done.stdout == "lab: Mon-Fri 9-17 Asia/Tokyo\n"


def test_a_long_night_that_an_earlier_release_stored_still_opens():
    assert is_open("mon 09:00-05:00 UTC", datetime(2027, 1, 5, 4, tzinfo=UTC))


def test_a_night_belongs_to_the_day_on_which_it_begins():
    assert not opens("mon-fri 22:00-06:00", "2027-01-04 02:00")
    assert opens("mon-fri 22:00-06:00", "2027-01-09 02:00")


@pytest.mark.parametrize(
    ("hours", "cause"),
    [
        ("", "days need times"),
        ("08:00-18:00 UTC", "no days before it"),
        ("mon 08:00-18:00, sat UTC", "days need times"),
        ("mon-fri 9-5 UTC", "24-hour clock"),
        ("mon-fri 09:00-05:00", "24-hour clock.* 09:00-05:00\\+1"),
        ("mon-fri 09:00-17:00+1", "not a valid span"),
        ("mon-fri 9:00-5:00 UTC", "24-hour clock"),
        ("lun-vie 08:00-18:00 UTC", "neither days nor times"),
        ("mon 08:00-08:00 UTC", "not a valid span"),
        ("mon 08:00-25:00 UTC", "not a valid span"),
        ("mon 08:00-18:00 EST", "not a time zone"),
        ("mon 08:00-18:00 Europe/Madird", "not a time zone"),
        ("mon 08:00-18:00 ../zone", "not a time zone"),
    ],
)
def test_unclear_hours_are_refused(hours, cause):
    with pytest.raises(InputError, match=cause):
        checked_hours(hours)


@given(
    st.lists(st.sampled_from(["mon", "sun", "daily", "-", " ", ",", "8:00", "24:00", "UTC", "/"]))
)
def test_hours_that_are_stored_can_always_be_read(words):
    try:
        hours = checked_hours("".join(words), "UTC")
    except InputError:
        return
    assert checked_hours(hours) == hours


def test_a_last_day_lasts_to_its_own_midnight():
    madrid = zone_named("Europe/Madrid")
    assert end_of("2027-03-28", madrid) == datetime(2027, 3, 28, 22, tzinfo=UTC)
    assert end_of("2027-01-05 18:00", madrid) == datetime(2027, 1, 5, 17, tzinfo=UTC)
    assert end_of("2027-01-05T18:00Z", madrid) == datetime(2027, 1, 5, 18, tzinfo=UTC)
    assert end_of("2027-03-28-07:00", madrid) == end_of("2027-03-28", madrid)
    assert str(last_day(end_of("2027-03-28", madrid), madrid)) == "2027-03-28"
    for unclear in "01/02/2027", "", "9999-12-31", "46000":
        with pytest.raises(InputError):
            end_of(unclear, madrid)


def test_a_period_may_not_end_before_it_begins():
    start, end = period("2027-01-05", "2027-01-05", None)
    assert end - start == timedelta(1)
    with pytest.raises(InputError, match="ends before it begins"):
        period("2027-01-06", "2027-01-05", None)


@pytest.mark.parametrize(
    ("meant", "cells"),
    [
        ("2027-06-30", ["2027-06-30-07:00", "2027-06-30Z", "2027/6/30", "20270630", "30.06.2027"]),
        ("2027-06-30", ["6/30/2027", "30 Jun 2027", "30-JUN-27", "Wednesday, June 30th, 2027"]),
        ("2027-01-01", ["01/01/2027"]),
        ("2027-07-13 00:00:00", ["7/13/2027 12:00:00 AM", "13.07.2027 00:00", "2027-07-13T00:00"]),
        ("2027-07-01 18:30:00+02:00", ["2027-07-01T18:30:00.000+02:00", "1 Jul 2027 6:30pm +0200"]),
        ("None", ["", "0000-00-00", "0000-00-00 00:00:00", "00.00.0000", "NULL", "Never"]),
        ("None", ["9999-01-01", "31.12.9999", "01/02/9999", "31-Dec-4712", "9999-12-31 23:59:59"]),
    ],
)
def test_end_dates_are_read_as_hr_systems_write_them(meant, cells):
    assert {cell: str(listed_end(cell, None)) for cell in cells} == dict.fromkeys(cells, meant)


@pytest.mark.parametrize(
    ("cell", "order", "cause"),
    [
        ("01/02/2027", None, "--date-order"),
        ("30/06/27", None, "--date-order"),
        ("30/06/2027", "mdy", "not a date in the order mdy"),
        *(
            (cell, None, "not a date")
            for cell in ("2027-13-01", "31.02.2027", "June 2027", "46568")
        ),
        *((cell, None, "not a date") for cell in ("30 Jun", "2027-06-30 08", "soon", "9" * 30)),
        ("2027-06-30 18:00 EST", None, "not a date"),
    ],
)
def test_an_end_date_is_never_guessed(cell, order, cause):
    with pytest.raises(InputError, match=cause):
        listed_end(cell, order)
