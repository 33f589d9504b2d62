"""Answers of the probes."""

from pydantic import BaseModel, Field


class Status(BaseModel):
    status: str = Field(description="`ok`. A failing probe answers with an error instead.")
