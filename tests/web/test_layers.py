from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from gitslop.web.display.layers import HEIGHT, WIDTH, lay_out

NODES = list("abcdefghijklmn")
EDGES = st.lists(
    st.tuples(st.sampled_from(NODES), st.sampled_from(NODES)), max_size=30, unique=True
)


@given(EDGES)
def test_boxes_never_overlap_and_stay_in_the_drawing_even_with_cycles(edges):
    drawing = lay_out(NODES, edges)
    assert drawing.paths.keys() == set(edges)
    for (x, y), (other_x, other_y) in combinations(drawing.corners.values(), 2):
        assert abs(x - other_x) >= WIDTH or abs(y - other_y) >= HEIGHT
    for x, y in drawing.corners.values():
        assert 0 <= x <= drawing.width - WIDTH
        assert 0 <= y <= drawing.height - HEIGHT


@given(EDGES)
def test_a_blocker_stands_left_of_what_waits_for_it(edges):
    forwards = [(one, other) for one, other in edges if one < other]
    corners = lay_out(NODES, forwards).corners
    assert all(corners[one][0] + WIDTH < corners[other][0] for one, other in forwards)


def test_the_spine_is_one_straight_row():
    edges = [("a", "c"), ("b", "c"), ("b", "d"), ("c", "e"), ("d", "e")]
    corners = lay_out(list("abcde"), edges, spine=list("bde")).corners
    assert corners["b"][1] == corners["d"][1] == corners["e"][1]
