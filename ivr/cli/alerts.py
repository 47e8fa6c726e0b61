"""`voiceline alerts`."""

from voiceline.ivr.cli.common import open_home
from voiceline.ivr.cli.options import Json, Limit
from voiceline.ivr.cli.output import print_json, print_table


def alerts(limit: Limit = 20, json: Json = False) -> None:
    """Show alerts about lock-outs, attacks and outages."""
    from voiceline.ivr.alerts import recent_alerts
    from voiceline.store.alerts import Alert

    def who(alert: Alert) -> str | None:
        return " and ".join(filter(None, (alert.customer, alert.other_customer))) or None

    with open_home() as home:
        found = recent_alerts(home, limit)
    if json:
        for alert in found:
            print_json(alert.as_json())
    else:
        rows = (
            (a.at, a.alert, a.line, who(a), a.caller_id, a.detail, a.over_at, a.note) for a in found
        )
        header = "Time", "Alert", "Line", "Customer", "Caller", "Detail", "Back up", "Closed with"
        print_table(header, rows)
