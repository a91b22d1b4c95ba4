from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from evalsite.pages.diagram import CARD, PILL, Arrow, Box, lay_out

ends = st.integers(0, 7).map(str)


@given(st.lists(st.tuples(ends, ends), max_size=16))
def test_boxes_never_overlap_or_leave_the_picture(routes):
    diagram = lay_out(
        [Box(str(n), size=PILL if n % 3 else CARD) for n in range(8)], [Arrow(*route) for route in routes]
    )
    for box in diagram.boxes:
        assert 0 <= box.x <= diagram.width - box.size[0]
        assert 0 <= box.y <= diagram.height - box.size[1]
    for one, other in combinations(diagram.boxes, 2):
        assert one.y != other.y or 2 * abs(one.centre - other.centre) >= one.size[0] + other.size[0]


@given(st.lists(st.tuples(ends, ends).filter(lambda route: route[0] < route[1]), max_size=16))
def test_without_a_cycle_every_arrow_points_down(routes):
    boxes = lay_out([Box(str(number)) for number in range(8)], [Arrow(*route) for route in routes]).boxes
    assert all(boxes[int(source)].y < boxes[int(target)].y for source, target in routes)


def test_a_chain_of_steps_runs_straight_down_beside_its_endings():
    steps, endings = [Box(f"step{n}") for n in range(9)], [Box(f"fail{n}", size=PILL) for n in range(8)]
    lay_out(steps + endings, [Arrow(f"step{n}", to) for n in range(8) for to in (f"step{n + 1}", f"fail{n}")])
    assert len({step.centre for step in steps}) == 1
