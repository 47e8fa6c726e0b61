"""How a request's recordings are read."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Form, Query, UploadFile

from voiceline.dsp.audio import RATE, Audio
from voiceline.dsp.files import read_take


def name_of(upload: UploadFile) -> str:
    return upload.filename or "the recording"


async def _reader(
    channel: Annotated[int | None, Query(description="The caller's channel, from 1.")] = None,
    raw: Annotated[str | None, Query(description="ENCODING[:RATE[:CHANNELS]]")] = None,
    channel_field: Annotated[int | None, Form(alias="channel")] = None,
    raw_field: Annotated[str | None, Form(alias="raw")] = None,
) -> Callable[[UploadFile], Audio]:
    """Each choice may come in the address, or in the form beside the files."""
    channel, raw = channel_field if channel is None else channel, raw or raw_field
    return lambda upload: Audio(
        read_take(upload.file, name_of(upload), channel=channel, raw=raw), RATE
    )


TheReader = Annotated[Callable[[UploadFile], Audio], Depends(_reader)]
