import gc
import os

from hypothesis import settings

pytest_plugins = [
    "tests.support.database",
    "tests.support.team",
    "tests.support.pumps",
    "tests.support.server",
    "tests.support.deployment",
    "tests.support.browser",
    "tests.support.data",
    "tests.support.provider",
    "tests.support.receiver",
]

# Playwright's synchronous API keeps an event loop on the main thread, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or every full collection would look through all that was imported
    gc.set_threshold(20_000)
