"""The shortcuts after a long pull give the answers that git's own walks do."""

import random
import subprocess

import pytest
from pygit2 import Signature

from gitslop.git import library
from gitslop.git.code.history import History
from gitslop.git.code.pulled import Pulled
from gitslop.git.location import Location


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_git_on_a_tangle_of_branches(world, seed):
    location, dice = Location.find(world.repository().path), random.Random(seed)
    git = library.opened(location.git_dir)
    tree, made = git.TreeBuilder().write(), []

    def commit(*parents):
        by = Signature("A", "a@example.com", 1_600_000_000 + len(made))
        id = git.create_commit(None, by, by, "Change", tree, [*dict.fromkeys(parents)])
        made.append(git[id])
        return id

    main = [commit()]
    for _ in range(60):
        merged = [dice.choice(made).id for _ in range(dice.random() < 0.3)]
        if dice.random() < 0.5:
            main.append(commit(main[-1], *merged))
        else:
            commit(dice.choice(made[-8:]).id, *merged)
    plain, before, tip = History(location, git), git[main[len(main) // 3]], git[main[-1]]

    def answers(history, head):
        return (
            history.contains(tip, head) and history.arrival(head, tip).id,
            [history.fork(head, git[id]).id for id in main[::3]],
            {each.id for each in history.between([tip], head, 0)},
            {each.id for each in history.between([head], tip, 0)},
            {each.id for each in history.having({0, 3}, last_digit, head, tip, 0)},
        )

    def last_digit(commit):
        return [commit.commit_time % 10]

    # What was seen last may have been merged from the side, or be gone. A fresh clone saw nothing.
    seen = [before, *[each for each in made if each.id not in main][5::12], None]
    expected = [answers(plain, each) for each in made]
    for last in seen:
        pulled = Pulled(plain, last, plain.between([last], tip, 0))
        assert [answers(pulled, each) for each in made] == expected


def test_it_finds_the_same_changed_files(world):
    repository = world.repository()
    for change in (
        "mkdir -p a/b && echo 1 >a/b/c && echo 1 >'a/M\nü' && echo 1 >A",
        "git mv a/b/c moved && chmod +x A",
        "rm A moved && mkdir A && echo 1 >A/file && ln -s A moved",
        "true",
        "git switch -qc side HEAD~2 && echo 1 >side",
        "git switch -q - && git merge -q --no-commit side",
    ):
        subprocess.run(change, shell=True, cwd=repository.path, check=True, capture_output=True)
        repository.git("add", "--all")
        repository.git("commit", "--quiet", "--allow-empty", "-m", "Change")
    location = Location.find(repository.path)
    plain = History(location, library.opened(location.git_dir))
    new = plain.between([], plain.get(plain.git.head.target), 0)
    pulled = Pulled(plain, None, new)

    assert list(map(pulled.paths_of, new)) == list(map(plain.paths_of, new))
