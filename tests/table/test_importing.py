import io
import json
import zipfile

from crib_records import archive
from crib_records.record import MAX_BYTES
from table.games import SAMPLE
from table.test_history import ONE_DEAL, WHOLE, bring


def test_a_mended_record_is_matched_with_its_first_draft(client):
    first = bring(client, WHOLE)
    assert first["like"] is None and bring(client, ONE_DEAL)["like"] is None
    mended = json.loads(
        json.dumps(WHOLE).replace('"South"', '"Sue"').replace('"starter": "2c"', '"starter": "2h"')
    )
    assert bring(client, mended)["like"]["id"] == first["id"]


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as file:
        for name, text in files.items():
            file.writestr(name, text)
    return packed.getvalue()


def test_a_zip_of_any_size_is_imported_and_a_bad_file_in_it_stops_nothing(client):
    files = {
        f"games/{n}.json": json.dumps(ONE_DEAL | {"names": ["Me", f"Pal {n}"]}) + " " * 9000
        for n in range(30)
    }
    files |= {"bad.json": "{", "games.csv": "id", "__MACOSX/._0.json": "\0"}
    packed = zipped(files, zipfile.ZIP_STORED)
    assert len(packed) > MAX_BYTES
    first, again = (client.post("/api/records/zip", content=packed).json() for _ in range(2))
    assert (first["added"], again["added"], again["already_here"]) == (30, 0, 30)
    assert first["refused"] == 1 and first["causes"][0].startswith("bad.json: not valid JSON")


def test_a_zip_that_is_cut_short_or_unpacks_past_the_limit_adds_nothing(client, monkeypatch):
    packed = zipped({"a.json": json.dumps(ONE_DEAL), "b.json": " " * 10_000})
    assert "cut short" in client.post("/api/records/zip", content=packed[:-30]).json()["error"]
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 10_000)
    assert "the limit is 10,000" in client.post("/api/records/zip", content=packed).json()["error"]
    assert client.get("/api/history").json()["total"] == 0


def test_a_reopened_game_is_from_its_writers_seat_and_replaces_only_a_noted_one(client):
    dealt = bring(client, json.loads(SAMPLE.read_text()))["id"]
    noted = bring(client, WHOLE | {"seat": 1})["id"]
    assert "noted at a real board" in client.get(f"/api/games/{dealt}/notes").json()["error"]
    notes = client.get(f"/api/games/{noted}/notes").json()
    assert notes["names"] == ["South", "North"]
    assert client.post("/api/records/check", json=notes).json()["deals"][-1]["scores"] == [93, 121]
    for replaced in (dealt, noted):
        mended = client.post(f"/api/records?replaces={replaced}", json=notes).json()["id"]
    assert {game["id"] for game in client.get("/api/history").json()["games"]} == {dealt, mended}
