from prompts.actions.drafts import discard_draft, publish_draft, save_draft
from prompts.actions.labels import move_label, move_production, remove_label
from prompts.actions.versions import publish, restore

__all__ = [
    "discard_draft",
    "move_label",
    "move_production",
    "publish",
    "publish_draft",
    "remove_label",
    "restore",
    "save_draft",
]
