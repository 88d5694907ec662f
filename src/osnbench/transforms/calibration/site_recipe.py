"""How to upload a video to one site and download the result, as CSS selectors."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, HttpUrl, StringConstraints

from osnbench.core.settings import Settings

Selector = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def _as_list(value: object) -> object:
    if value is None:
        raise ValueError("is empty; a selector that starts with # needs quotes in YAML")
    return [value] if isinstance(value, str) else value


Clicks = Annotated[tuple[Selector, ...], BeforeValidator(_as_list)]


class SiteRecipe(Settings):
    format: Literal[1] = 1
    page: HttpUrl
    open: Clicks = ()  # clicked in turn to reach the file input
    file_input: Selector = "input[type=file]"
    submit: Clicks = ()  # clicked in turn once the file is chosen
    wait_for: Selector | None = None  # appears when the site has finished processing
    download: Annotated[Clicks, Field(min_length=1)]  # the last click starts the download
    timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 300  # for each step
    pause_s: Annotated[float, Field(ge=0, le=86_400)] = 60  # between uploads
