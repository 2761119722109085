import datetime
import random

import pytest

from sasi.data.groups import Grouper
from sasi.errors import SasiError
from sasi.files.inputs import as_inputs


def grouped(by, records, date_order=None):
    grouper = Grouper(by, date_order)
    for chunk in as_inputs([{"text": "Fine."} | record for record in records])[0].chunks():
        batch = chunk.read()
        grouper.add(batch.rows, batch.records, "exports/march.csv")
    groups = grouper.groups()
    return [groups.names[code] for code in groups.codes]


def days(*dates, by="day", date_order=None):
    return grouped(by, [{"date": date} for date in dates], date_order)


@pytest.mark.parametrize(
    "date",
    [
        "2024-03-04",
        "2024-03-04T23:15:00.123-08:00",
        "2024/03/04 9:15",
        "2024-03-04 11:35:52 -0800",
        "Mon Mar 04 11:35:52 +0000 2024",
        "Mon, 4 Mar 2024 11:35:52 GMT",
        "March 4th, 2024 at 3:05 PM EST",
        "4-Mar-24",
        "Reviewed in Canada on March 4, 2024",
        datetime.datetime(2024, 3, 4, 12),
        20240304,
        45355,
        "45355,75",
        1709553600,
        1709553600000.0,
    ],
)
def test_dates_as_people_spell_them(date):
    assert days(date) == ["2024-03-04"]


@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y", "%m/%d/%y %H:%M", "%d.%m.%Y", "%m %d, %Y", "%Y-%m-%d", "%d %b %y"]
)
def test_any_days_are_read_back(spelling):
    offsets = random.Random(0).sample(range(9000), 100)
    dates = [datetime.date(2000, 1, 1) + datetime.timedelta(offset) for offset in offsets]
    assert days(*(each.strftime(spelling) for each in dates)) == list(map(str, dates))


def test_doubtful_dates_are_asked_about():
    for dates in (["03/04/2024"], ["03/04/2024", "31/03/2024", "03/31/2024"]):
        with pytest.raises(SasiError, match="date_order='dmy'"):
            days(*dates)
    assert days("03/04/2024", "2024-03-04", date_order="dmy") == ["2024-04-03", "2024-03-04"]
    assert days("03/03/2024") == ["2024-03-03"]


def test_periods_and_what_is_no_date():
    assert days("2024-12-30", "2024-12-29", None, by="week") == ["2025-W01", "2024-W52", "(empty)"]
    assert days("March 2024", "soon", by="month") == ["2024-03", "(empty)"]
    for date in ("5 mars 2024", "3 days ago", "2024"):
        with pytest.raises(SasiError, match="cannot tell the month"):
            days(date, by="month")
    with pytest.raises(SasiError, match="date_column="):
        grouped("month", [{}])


def test_other_groups():
    rows = [{"Rating": "4 stars", "product": name, "month": "May"} for name in ("Fan", "fan")]
    expected = {"stars": "4", "product": "Fan", "file": "march.csv", "month": "May", "4": "May"}
    assert {by: grouped(by, rows) for by in expected} == {by: [x] * 2 for by, x in expected.items()}
    with pytest.raises(SasiError, match="no column 'theme'"):
        grouped("theme", rows)
