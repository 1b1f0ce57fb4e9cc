"""Jira's words in English, German, French, Spanish and Portuguese. It exports in the user's."""

import re

from gitslop.model.events import State
from gitslop.model.text import slugs

_COLUMNS = {
    "key": "issue key, work item key, key, vorgangsschlüssel, schlüssel, clé de ticket, "
    "clave de incidencia, clave, chave do item, chave da item, chave",
    "id": "issue id, work item id, vorgangs-id, id de ticket, id de la incidencia, id da item",
    "summary": "zusammenfassung, résumé, resumen, resumo",
    "type": "issue type, work type, work item type, vorgangstyp, type de ticket, "
    "tipo de incidencia, tipo de item",
    "status": "état, estado",
    "status_category": "statuskategorie, catégorie d'état, categoría de estado, "
    "categoria do status",
    "priority": "priorität, priorité, prioridad, prioridade",
    "resolution": "lösung, résolution, resolución, resolução",
    "assignee": "zugewiesene person, bearbeiter, personne assignée, responsable, "
    "persona asignada, responsável",
    "reporter": "autor, rapporteur, informador, relator",
    "created": "erstellt, création, creada, criado",
    "updated": "aktualisiert, mise à jour, actualizada, atualizado(a)",
    "resolved": "erledigt, résolu, resuelta, resolvido",
    "due_date": "due, fälligkeitsdatum, date d'échéance, fecha de vencimiento, data de entrega",
    "description": "beschreibung, descripción, descrição",
    "labels": "stichwörter, étiquettes, etiquetas, categorias",
    "comment": "comments, kommentar, commentaire, comentario, comentar",
    "parent": "parent id, parent key, epic link, custom field (epic link), übergeordnet, "
    "clé parent, principal, clave principal, pai, chave pai",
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
_MONTHS = (
    *("jan|ene", "fe[bv]", "mar|mrz", "a[pvb]r", "ma[iy]", "jun|juin"),
    *("jul|juil", "aug|aou|ago", "se[pt]", "o[cku]t", "nov", "de[cz]|dic"),
)
_LINK = re.compile(r"(?:^|_)(?:link|lien|enlace)s?_|verknupfung")
_INWARD = re.compile(r"inward|eingehend|entrant|intern|entrada")
_OUTWARD = re.compile(r"outward|ausgehend|sortant|salient|extern|sal?ida")


def plain(text: str) -> str:
    """The form in which these words are compared: without case, accents and punctuation."""
    return slugs.from_name(text).replace("-", "_")


COLUMNS = {plain(word): ours for ours, words in _COLUMNS.items() for word in words.split(",")}
SINGLE = _COLUMNS.keys() - {"labels", "comment", "parent"}  # The columns that are no lists.
STATES = {plain(word): ours for ours, words in _STATES.items() for word in words.split(",")}
PRIORITIES = {plain(word): n for n, words in enumerate(_PRIORITIES) for word in words.split(",")}


def link_kind(column: str) -> str | None:
    """Return the kind of link in a column such as `inward_issue_link_blocks`, if it holds links."""
    if not _LINK.search(column):
        return None
    if column.endswith(("_blocks", "_blocker")):
        if _INWARD.search(column):
            return "blocked_by"
        if _OUTWARD.search(column):
            return "blocks"
    return "relates_to"


def month(name: str) -> int | None:
    """Return the number of a month, given its name or the short form of that."""
    word = plain(name)
    return next((n for n, each in enumerate(_MONTHS, 1) if re.match(each, word)), None)
