import base64
import json

from scripts.rigs.voices import synthetic
from tests.helpers import phone, voiceline
from tests.store.rows import accepts, on_disk, sealed_values
from voiceline import Customers
from voiceline.ivr.calls.service import Service
from voiceline.store import calls


def test_nothing_of_a_voice_is_on_disk_in_the_clear(used):
    kept = json.loads(voiceline("customer", "export", "007").stdout)
    assert (len(kept["fingerprints"]), len(kept["recordings"]), len(kept["calls"])) == (6, 1, 1)
    values = map(base64.b64decode, [kept["template"], *kept["fingerprints"], *kept["recordings"]])
    assert not on_disk(used, values)


def test_deleting_a_customer_leaves_nothing_of_them_on_disk_while_the_service_runs(used):
    values = sealed_values(used)
    assert accepts(used)
    values += sealed_values(used)
    assert on_disk(used, values)
    assert voiceline("customer", "delete", "007").returncode == 0
    assert not on_disk(used, values)
    with used.store.reading() as tx:
        assert [verdict.customer for verdict in calls.search(tx)] == [None, None]


def test_a_customer_deleted_in_mid_call_leaves_no_recording(used):
    def delete_once_judged(call):
        if call.verdict.takes and Customers(used).search():
            Customers(used).delete("007")

    service = Service(used)
    service.watchers.append(delete_once_judged)
    assert phone(service, "007#", synthetic("owner")[6][:2500], None).takes == 1
    assert sealed_values(used) == []
