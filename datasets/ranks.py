"""Ranks order a dataset's rows. They leave gaps, so that a new row in the middle moves no other."""

GAP = 2**20


def fit(ranks: list[int | None]) -> list[int]:
    """Rising ranks for rows in this order, where None is a new row. The others keep theirs if they all can."""
    fitted: list[int] = []
    waiting = 0
    for rank in ranks:
        if rank is None:
            waiting += 1
            continue
        low = fitted[-1] if fitted else rank - GAP * (waiting + 1)
        step = (rank - low) // (waiting + 1)
        if step < 1:
            return after(0, len(ranks))
        fitted += [*range(low + step, low + step * waiting + 1, step), rank]
        waiting = 0
    return fitted + after(fitted[-1] if fitted else 0, waiting)


def after(last: int, count: int) -> list[int]:
    return list(range(last + GAP, last + GAP * count + 1, GAP))
