import json

from table.test_history import ONE_DEAL, WHOLE, bring


def test_a_mended_record_is_matched_with_its_first_draft(client):
    first = bring(client, WHOLE)
    assert first["like"] is None and bring(client, ONE_DEAL)["like"] is None
    mended = json.loads(
        json.dumps(WHOLE).replace('"South"', '"Sue"').replace('"starter": "2c"', '"starter": "2h"')
    )
    assert bring(client, mended)["like"]["id"] == first["id"]
