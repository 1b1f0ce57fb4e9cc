"""Jira's CSV."""

import pytest

from gitslop.errors import BadInput
from gitslop.formats.readers import jira_words
from tests.support.sources import counts, ready, shown, stamped, take, write

EXPORT = """\
Summary,Issue key,Issue id,Issue Type,Status,Status Category,Priority,Resolution,Assignee,\
Assignee Id,Created,Updated,Due date,Description,Labels,Labels,Comment,Parent,\
Inward issue link (Blocks),Outward issue link (Blocks)
Login,AB-1,101,Epic,To Do,To Do,Highest,,,,01/Mar/25 9:00 AM,02/Mar/25 9:00 AM,,,,,,,,
Form,AB-2,102,Story,Refined,To Do,Minor,,Ada,7:a,01/Mar/25 1:00 PM,02/Mar/25 9:00 AM,\
09/Mar/25 12:00 AM,"Two
lines, ""quoted""\",ui,web,02/Mar/25 8:00 AM;7:a;Soon; promise,101,,AB-3
Check,AB-3,103,Bug,To Do,To Do,Medium,,,,01/Mar/25 2:00 PM,02/Mar/25 9:00 AM,,,,,,101,AB-2,
Fax,AB-4,104,Task,Done,Done,Low,Won't Do,,,01/Mar/25 3:00 PM,02/Mar/25 9:00 AM,,,,,,,,
"""


def take_csv(clone, text):
    return take(clone, write(clone.path / "Jira.csv", text))


def test_an_export_with_its_lists_and_links(solo):
    done = take_csv(solo, EXPORT)
    assert (done.format, done.warnings, ready(solo)) == ("jira", [], ["AB-2"])
    form = shown(solo, "AB-2")
    assert (form.type, form.priority, form.labels) == ("story", 3, ["ui", "web"])
    assert (form.created_at, form.due) == (stamped(1, 13), "2025-03-09T23:59:59.000000Z")
    assert (form.spec.details_md, form.parent) == ('Two\nlines, "quoted"', shown(solo, "AB-1").id)
    assert [(n.by.name, n.at, n.text) for n in form.notes] == [
        ("Ada", stamped(2, 8), "Soon; promise")
    ]
    assert (shown(solo, "AB-3").blocked_by, shown(solo, "AB-4").state) == ([form.id], "dropped")
    assert counts(take_csv(solo, f"\ufeffsep=,\n{EXPORT}\n{EXPORT}")) == (0, 0, 4)
    assert take_csv(solo, EXPORT.replace("AB-2", "NEW-7")).created == 0
    assert shown(solo, "NEW-7").id == form.id


@pytest.mark.parametrize(
    "text",
    [
        "Zusammenfassung;Vorgangsschlüssel;Status;Erstellt\nA;AB-1;Erledigt;01/Mär/25 1:00 PM",
        "Résumé,Clé de ticket,État,Création\nA,AB-1,Terminé,01/mars/25 13:00",
        "Summary\tIssue key\tStatus\tCreated\tUpdated\nA\tAB-1\tDone\t3/1/2025 13:00\t3/14/2025",
        "Resumo,Chave,Status,Status,Criado\nA,AB-1,Concluído,Green,01/mar/25 1:00 PM",
    ],
    ids=["german", "french", "spreadsheet", "a custom field named Status"],
)
def test_other_languages_and_spreadsheets(solo, text):
    take_csv(solo, text)
    assert (shown(solo, "AB-1").state, shown(solo, "AB-1").created_at) == ("done", stamped(1, 13))


@pytest.mark.parametrize(
    "row, cause",
    [
        ("A,AB-1,3/1/2025", "two different days"),
        ('"A,AB-1,', "not valid CSV"),
        ("A,AB-1", "cut short"),
    ],
)
def test_damage_is_refused_by_line(solo, row, cause):
    with pytest.raises(BadInput, match=f"line 2: .*{cause}"):
        take_csv(solo, f"Summary,Issue key,Created\n{row}")


def test_only_link_columns_make_links_and_a_cell_may_hold_several(solo):
    header = "Summary,Issue key,Custom field (Client),Inward issue link (Blocks)"
    done = take_csv(solo, f'{header}\nA,AB-1,7,\nB,AB-2,,\nC,AB-3,,"AB-1, AB-2"\n')
    assert (done.warnings, len(shown(solo, "AB-3").blocked_by)) == ([], 2)


@pytest.mark.parametrize(
    "names",
    [
        "Jan Feb Mar Apr May Jun Jul Aug Sept Oct Nov Dec",
        "Jan Feb Mär Apr Mai Jun Jul Aug Sep Okt Nov Dez",
        "janv févr mars avr mai juin juil août sept oct nov déc",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "jan fev mar abr mai jun jul ago set out nov dez",
    ],
)
def test_months(names):
    assert list(map(jira_words.month, names.split())) == list(range(1, 13))
