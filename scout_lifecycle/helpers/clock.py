"""Convert between ISO 8601 times and seconds since the epoch."""

import re

DAY = 24 * 60 * 60

_ISO = r"(\d+)-(\d+)-(\d+)T(\d+):(\d+)(?::(\d+)(?:[.,](\d+))?)?(?:Z|([+-])(\d\d):?(\d\d)?)?"


def iso(seconds: float) -> str:
    """Seconds since the epoch, spelt like `2026-05-14T01:52:41.968Z`."""
    from datetime import datetime, timedelta, timezone  # An ordinary commit skips this import.

    within_calendar = min(max(seconds, -62_135_596_800), 253_402_300_799)  # Years 1 to 9999.
    moment = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(seconds=within_calendar)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(text: object) -> float | None:
    """An ISO 8601 time in seconds since the epoch, or None. No zone means UTC.

    `datetime.fromisoformat` takes too few spellings before Python 3.11.
    """
    from datetime import datetime, timezone

    match = re.fullmatch(_ISO, text) if isinstance(text, str) else None
    if not match:
        return None
    *fields, fraction, sign, zone_hours, zone_minutes = match.groups("0")
    try:
        year, month, day, hour, minute, second = map(int, fields)
        moment = datetime(year, month, day, hour, minute, second, tzinfo=timezone.utc)
    except (ValueError, OverflowError):
        return None
    offset = (int(zone_hours) * 60 + int(zone_minutes)) * (-60 if sign == "-" else 60)
    return moment.timestamp() + float(f"0.{fraction}") - offset
