from evals.authoring import MAX_CASES, Case
from evals.models import Eval
from evals.subjects import subject_of
from monitoring.listing import Selection, entries
from monitoring.models import VERDICTS
from traces.spans import Level
from traces.targets import targets


def mistakes_of(saved: Eval) -> list[Case]:
    """The newest results that were marked wrong, as cases for authoring."""
    wrong = entries(saved, list(Selection(corrected=True).of(saved)[:MAX_CASES]))
    labels = {entry.target.pk: entry.label for entry in wrong if entry.label}
    words: dict[str, str] = {state: word for word, state in VERDICTS.items()}
    cases = []
    for pk, target in targets(Level(saved.level), labels).items():
        subject, label = subject_of(target), labels[pk]
        cases.append(Case(output=subject.output, input=subject.input, verdict=words[label.verdict], note=label.note))
    return cases
