"""A player's games as files. Games that are still being played keep their secrets."""

import csv
import io
import re
import zipfile

from crib_app.table.opponents import level_name
from crib_app.table.store import Store
from crib_records.record import Record, parse_record

_COLUMNS = ["id", "started", "opponent", "players", "target", "outcome", "spread", "replay", "cost"]
# A spreadsheet runs a cell that starts so. Where the separator is not a comma, one may start inside a name.
_FORMULA = re.compile(r"(^|[;,\t|])(?=[\s\"]*[=+@-])")


def record_text(record: Record, seat: int) -> str:
    """A record as the person in `seat` keeps it."""
    return record.model_copy(update={"seat": seat}).as_text()


def everything(store: Store, player: int) -> bytes:
    """A zip file of each game's record, with games.csv to list them."""
    query = f"""
        SELECT {", ".join(_COLUMNS)}, seat, match, record FROM own_games JOIN records USING (id)
        WHERE player = ? AND (outcome IS NOT NULL OR written) ORDER BY started
    """
    sheet = io.StringIO()
    writer = csv.DictWriter(sheet, _COLUMNS, extrasaction="ignore")
    writer.writeheader()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as files:
        for row in store.rows(query, player):
            is_guest = row["match"] and row["seat"]  # A match's records are stored from its host's seat, 0.
            text = record_text(parse_record(row["record"]), row["seat"]) if is_guest else row["record"]
            files.writestr(f"cribbage-{row['id']}.json", text)
            writer.writerow(row | {"opponent": _FORMULA.sub(r"\1'", level_name(row["opponent"]))})
        files.writestr("games.csv", sheet.getvalue().encode("utf-8-sig"))
    return packed.getvalue()
