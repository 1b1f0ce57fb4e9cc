"""Walks up and down the tickets' parents. They end even where a merge left parents in a ring."""

import json
import sqlite3
from collections.abc import Iterable

from gitslop.model.derived.usage import Amounts


def with_descendants(db: sqlite3.Connection, tickets: Iterable[str]) -> list[str]:
    """The tickets and all below them, the nearest first."""
    sql = """WITH RECURSIVE below(id) AS (SELECT value FROM json_each(?)
        UNION SELECT t.id FROM below JOIN tickets t ON t.parent = below.id)
        SELECT id FROM below"""
    return [row[0] for row in db.execute(sql, (json.dumps(list(tickets)),))]


def used_in_subtree(db: sqlite3.Connection, ticket: str) -> Amounts:
    """What agents used on the ticket and on all below it."""
    # In a ring the ticket is below itself, and its parent's row has counted it already.
    sql = """WITH RECURSIVE below(id) AS (SELECT ?1
        UNION SELECT p.id FROM below JOIN parents p ON p.parent = below.id)
        SELECT total(input_tokens), total(output_tokens), total(unpriced_tokens), total(cost_usd)
        FROM (
            SELECT input_tokens, output_tokens, unpriced_tokens, cost_usd
                FROM below CROSS JOIN parents USING (id)
            UNION ALL SELECT input_tokens, output_tokens, unpriced_tokens, cost_usd
                FROM tickets WHERE id = ?1 AND coalesce(parent, '') NOT IN below)"""
    read, written, unpriced, cost = db.execute(sql, (ticket,)).fetchone()
    return read, written, unpriced, cost


def with_ancestors(
    db: sqlite3.Connection, tickets: Iterable[str], *, passing: str = "1", limit: int = -1
) -> list[str]:
    """The tickets and all above them, the nearest first.

    The walk stops at a ticket that fails the SQL condition `passing`.
    """
    sql = f"""WITH RECURSIVE above(id) AS (SELECT value FROM json_each(?)
        UNION SELECT t.parent FROM above JOIN tickets t ON t.id = above.id
        WHERE t.parent IS NOT NULL AND {passing} LIMIT ?)
        SELECT id FROM above"""
    return [row[0] for row in db.execute(sql, (json.dumps(list(tickets)), limit))]
