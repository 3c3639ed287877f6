"""What requests may hold, and what answers do."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_CHARACTERS = 100_000  # fewer for a model with many types
MAX_TEXTS = 10_000
MAX_BODY_BYTES = 2_000_000  # JSON may spend 12 bytes on a character


class _Request(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")

    min_score: float | None = Field(
        None,
        ge=0,
        le=1,
        description="Drop less likely entities; by default the server's threshold.",
    )

    @model_validator(mode="before")
    @classmethod
    def _has_known_fields(cls, body: Any) -> Any:
        """One error that names our fields, where pydantic would quote each of the client's."""
        if not isinstance(body, dict) or body.keys() - cls.model_fields.keys():
            names = " and ".join(reversed(cls.model_fields))  # the subclass's own field first
            raise ValueError(f"send an object with only {names}")
        return body


class OneText(_Request):
    text: str = Field(description="The 413 response states the longest allowed.")


class ManyTexts(_Request):
    texts: list[str] = Field(
        max_length=MAX_TEXTS,
        fail_fast=True,
        description="The 413 response states how many characters they may have in all.",
    )


class Entity(BaseModel):
    start: int = Field(description="Counted in code points.")
    end: int = Field(description="Exclusive.")
    label: str
    text: str
    score: float = Field(description="The probability of exactly this span with this label.")
    forced: bool = Field(False, description="Set by a rule.")


class Result(BaseModel):
    """One line of `bert-crf predict`."""

    text: str
    entities: list[Entity]


class Refusal(BaseModel):
    detail: str
