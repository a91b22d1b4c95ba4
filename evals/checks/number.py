import re
from collections import deque
from decimal import Context, Decimal

from pydantic import Field

from evals.checks.base import Grade, LocalCheck, MissingError, Values, alternatives, clip, quote
from evals.results import Subject
from history.fields import as_text
from traces.terms import UNSPACED

IN_WORD = rf"[^\W{UNSPACED}]"
NUMBER = re.compile(
    rf"""
    (?P<minus> (?<!{IN_WORD}) (?<![)-]) [-−–－] [$€£¥]? )?  # after a word or a figure, it is a hyphen
    (?P<digits> \d++ (?:,\d++)*+ (?:\.\d++)? | (?<![\w.]) \.\d++ )
    (?: (?P<exponent> [eE][-+]?\d{{1,3}} (?!{IN_WORD}) ) | /(?P<divisor> (?!0)\d++ ) )?
    """,
    re.VERBOSE,
)
FIXED_SPACES = "\u00a0\u2009\u202f"
DIGIT_BACKWARDS = re.compile(rf"\d[\S{FIXED_SPACES}]*")
# Marks between thousands that mean nothing else: those of French, Arabic, Japanese and LaTeX.
THOUSANDS = re.compile(rf"(?:(?<=\d)(?:[{FIXED_SPACES}\u066c]|\{{,\}}|\\,)|(?<=[０-９])，)(?=\d{{3}}(?!\d))")
DOTTED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:(?:\.\d{3})++(?=,\d++(?!\.\d))|(?:\.\d{3}){2,}+(?!\.?\d))")  # 1.000,5
POINT = re.compile(r"(?<=\d)[\u066b．](?=\d)")
GROUPED = re.compile(r"(?!0)\d{1,3}(,\d{2,3})*,\d{3}(\.\d+)?")  # 1,000,000 and 10,00,000
ARITHMETIC = Context(prec=50, traps=[])


class Number(LocalCheck):
    kind = "number"
    label = "Number"
    summary = "The last number in the answer equals the last number in Expected."

    tolerance: float = Field(0.0, title="Tolerance", description="How far off it may be, either way.", ge=0)

    @property
    def inputs(self) -> list[str]:
        return ["output", "expected"]

    def grade(self, values: Values, subject: Subject) -> Grade:
        wanted = [found for item in alternatives(values["expected"]) if (found := last_number(as_text(item)))]
        if not wanted:
            raise MissingError("a number in Expected")
        expected = clip(" or ".join([written for _, written in wanted]))
        if not (found := last_number(values["output"])):
            return 0.0, f"Expected {expected}, found no number in {quote(values['output'])}"
        got, written = found
        tolerance = Decimal(str(self.tolerance))
        right = any(ARITHMETIC.subtract(got, number).copy_abs() <= tolerance for number, _ in wanted)
        return float(right), f"Expected {expected}, got {clip(written)}"


def last_number(text: str) -> tuple[Decimal, str] | None:
    """Its value, and how it was written."""
    # A number holds no space, so only the last word that has a digit need be read.
    word = DIGIT_BACKWARDS.search(text[::-1])
    last = deque(NUMBER.finditer(_plain(text[-word.end() :])), maxlen=1) if word else None
    if not last:
        return None
    minus, digits, exponent, divisor = last[0].groups("")
    if "," in digits:
        if GROUPED.fullmatch(digits):
            digits = digits.replace(",", "")
        elif digits.count(",") == 1 and "." not in digits:
            digits = digits.replace(",", ".")  # a decimal comma
        else:
            minus, digits = "", digits.rpartition(",")[2]  # a list
    value = Decimal(("-" if minus else "") + digits + exponent)
    return ARITHMETIC.divide(value, Decimal(divisor)) if divisor else value, last[0][0]


def _plain(text: str) -> str:
    """With other languages' ways to group and divide digits put as `NUMBER` reads them."""
    return POINT.sub(".", THOUSANDS.sub("", DOTTED.sub(lambda found: found[0].replace(".", ""), text)))
