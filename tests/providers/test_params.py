import pytest
from django.core.exceptions import ValidationError

from providers.params import check_params


def test_null_is_unset_and_unknown_names_pass():
    assert check_params({"temperature": 0, "seed": None, "top_k": 5}) == {"temperature": 0, "top_k": 5}


@pytest.mark.parametrize(
    ("params", "words"),
    [
        ([], "must be an object"),
        ({"stream": False}, "“stream” is not a parameter"),
        ({"temperature": "0.5"}, "“temperature” must be a number from 0 to 2"),
        ({"temperature": True}, "“temperature” must be"),
        ({"max_tokens": 0}, "“max_tokens” must be"),
        ({"n": 2}, "Use repetitions"),
        ({"stop": [1]}, "“stop” must be"),
        ({"top_k": float("nan")}, "NaN"),
        ({"extra": "x" * 500_000}, "500,000 characters"),
    ],
)
def test_bad_parameters_are_refused(params, words):
    with pytest.raises(ValidationError, match=words):
        check_params(params)
