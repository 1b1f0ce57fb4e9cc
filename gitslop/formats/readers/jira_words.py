"""Jira's words in English, German, French, Spanish and Portuguese. It exports in the user's."""

import re
from functools import cache

from gitslop.model.events import State
from gitslop.model.text import slugs

_COLUMNS = {
    "key": "issue key, work item key, key, vorgangsschlüssel, schlüssel, clé de ticket, "
    "clave de incidencia, chave do item, chave da item",
    "id": "issue id, work item id, vorgangs-id, id de ticket, id de la incidencia, id do item, "
    "id da item",
    "summary": "zusammenfassung, résumé, resumen, resumo",
    "type": "issue type, work type, work item type, vorgangstyp, type de ticket, "
    "tipo de incidencia, tipo de item",
    "status": "état, estado, situação",
    "status_category": "statuskategorie, catégorie d'état, categoría de estado, "
    "categoria do status",
    "priority": "priorität, priorité, prioridad, prioridade",
    "resolution": "lösung, résolution, resolución, resolução",
    "assignee": "zugewiesene person, bearbeiter, personne assignée, responsable, "
    "persona asignada, responsável",
    "reporter": "autor, rapporteur, informador, relator",
    "created": "erstellt, création, creada, creado, criado",
    "updated": "aktualisiert, mise à jour, actualizada, actualizado, atualizado, atualizado(a)",
    "resolved": "erledigt, résolu, résolue, resuelta, resuelto, resolvido",
    "due_date": "due, fälligkeitsdatum, date d'échéance, fecha de vencimiento, data limite, "
    "data de entrega",
    "description": "beschreibung, descripción, descrição",
    "labels": "stichwörter, étiquettes, etiquetas, rótulos, categorias",
    "comment": "comments, kommentar, commentaire, comentario, comentário, comentar",
    "parent": "parent id, parent key, epic link, custom field (epic link), übergeordnet, "
    "clé parent, principal, pai, chave pai",
    "project_key": "projektschlüssel, clé de projet, clave del proyecto, chave do projeto",
}
_STATES: dict[State, str] = {
    "open": "to do, todo, new, selected for development, zu erledigen, offen, aufgaben, à faire, "
    "ouvert, tareas por hacer, por hacer, abierta, a fazer, para fazer, tarefas pendentes, "
    "itens pendentes, aberto",
    "in_progress": "in arbeit, wird ausgeführt, en cours, en curso, en progreso, em andamento",
    "done": "fixed, fertig, erledigt, geschlossen, terminé, terminé(e), fermé, résolu, "
    "finalizada, listo, cerrada, resuelta, concluído, itens concluídos, fechado, resolvido",
    "dropped": "won't do, won't fix, duplicate, cannot reproduce, rejected, declined, invalid, "
    "incomplete, not a bug, not a problem, obsolete, wird nicht gemacht, duplikat, "
    "nicht reproduzierbar, abgebrochen, doublon, annulé, ne sera pas fait, duplicado, cancelado",
}
_PRIORITIES = (
    "blocker, höchste, la plus élevée, más alta, mais alta",
    "hoch, élevée, haute, alta",
    "major, mittel, moyenne, media",
    "minor, niedrig, basse, faible, baja, baixa",
    "trivial, niedrigste, la plus basse, más baja, mais baixa",
)
_LINK = re.compile(r"(?:link|verknupfung|lien|enlace).*")
_INWARD = re.compile(r"inward|eingehend|entrant|interno|entrada")


def plain(text: str) -> str:
    """The form in which these words are compared: without case, accents and punctuation."""
    return slugs.from_name(text).replace("-", "_")


COLUMNS = {plain(word): ours for ours, words in _COLUMNS.items() for word in words.split(",")}
STATES = {plain(word): ours for ours, words in _STATES.items() for word in words.split(",")}
PRIORITIES = {plain(word): n for n, words in enumerate(_PRIORITIES) for word in words.split(",")}


def link_kind(column: str) -> str | None:
    """Return the kind of link in a column such as `inward_issue_link_blocks`, if it holds links."""
    if not _LINK.search(column):
        return None
    if not re.search(r"_(blocks|blocker|blockiert|bloque|bloquea)$", column):
        return "relates_to"
    return "blocked_by" if _INWARD.search(column) else "blocks"


@cache
def month(name: str) -> int | None:
    """Return the number of a month, given the start of its name."""
    from babel.dates import get_month_names

    for language in ("en", "de", "fr", "es", "pt"):
        names = get_month_names("wide", locale=language).items()
        found = [n for n, each in names if plain(each).startswith(plain(name))]
        if len(found) == 1:
            return int(found[0])
    return 3 if plain(name) == "mrz" else None
