"""The kinds of column. Each module says what one resolves to, what it sends for a row, and how it answers."""

from typing import Any

from datasets.models import Table
from experiments.columns.agent import AgentColumn
from experiments.columns.base import Answerer
from experiments.columns.external import External
from experiments.columns.image import Image
from experiments.columns.llm import Llm
from experiments.columns.service import ServiceColumn
from experiments.columns.stt import Stt
from experiments.columns.tts import Tts
from experiments.models import Column

ANSWERERS: dict[str, type[Answerer[Any]]] = {
    Column.Kind.LLM: Llm,
    Column.Kind.AGENT: AgentColumn,
    Column.Kind.SERVICE: ServiceColumn,
    Column.Kind.TTS: Tts,
    Column.Kind.STT: Stt,
    Column.Kind.IMAGE: Image,
    Column.Kind.EXTERNAL: External,
}


def answerer_of(column: Column, table: Table) -> Answerer[Any]:
    return ANSWERERS[column.kind](column, table)
