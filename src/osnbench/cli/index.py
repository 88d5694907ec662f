"""`osnbench index`, and the options that describe a dataset."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from osnbench.cli.app import AsJson, Jobs, app
from osnbench.core.errors import OsnbenchError

if TYPE_CHECKING:
    from osnbench.datasets.settings import DatasetSettings

Split = Annotated[
    Literal["auto", "test"],
    typer.Option(help="auto: official splits, or else derived ones. test: every video is test."),
]
LayoutName = Annotated[
    str | None, typer.Option("--layout", help="The layout's name.", show_default="recognised")
]
FakeLabel = Annotated[
    int | None, typer.Option(min=0, max=1, help="The digit that means fake in your own table.")
]
Compression = Annotated[
    list[str] | None, typer.Option(help="Keep only this level, such as c23. Repeats.")
]
Methods = Annotated[
    list[str] | None, typer.Option("--method", help="Keep only this forgery method. Repeats.")
]
Exclude = Annotated[
    list[str] | None, typer.Option(help="Skip a folder, file or pattern under the root. Repeats.")
]
Subset = Annotated[
    int | None, typer.Option(min=1, help="At most this many videos of each class in each split.")
]
RealChannels = Annotated[
    list[str] | None,
    typer.Option(
        "--real-channel",
        metavar="FOLDER=PLATFORM",
        help="A folder of copies that went through a platform. Repeats.",
    ),
]
Seed = Annotated[int, typer.Option(help="Decides derived splits and subsets.")]


def dataset_settings(
    root: Path, real_channels: list[str] | None = None, **options: Any
) -> "DatasetSettings":
    """The settings that these options give. One that is None keeps its default."""
    from osnbench.datasets.settings import DatasetSettings

    for pair in real_channels or []:
        folder, _, platform = pair.rpartition("=")
        if not folder:
            raise OsnbenchError(f"--real-channel takes FOLDER=PLATFORM, not {pair!r}")
        options.setdefault("real_channels", {})[folder] = platform
    given = {name: value for name, value in options.items() if value is not None}
    return DatasetSettings.parse({"root": str(root), **given}, "options")


@app.command()
def index(
    root: Annotated[Path, typer.Argument(help="A dataset's folder, or a table of its videos.")],
    out: Annotated[Path, typer.Option(help="The manifest to write, FILE.parquet.")],
    split: Split = "auto",
    name: Annotated[
        str | None, typer.Option(help="The dataset's name.", show_default="the folder's")
    ] = None,
    layout: LayoutName = None,
    fake_label: FakeLabel = None,
    compression: Compression = None,
    methods: Methods = None,
    exclude: Exclude = None,
    subset: Subset = None,
    real_channels: RealChannels = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Recognise a dataset's layout and write its manifest: labels, pairs, groups and splits."""
    from osnbench.datasets.index import default_name, write_index

    settings = dataset_settings(
        root,
        real_channels,
        split=split,
        layout=layout,
        fake_label=fake_label,
        compression=compression,
        methods=methods,
        exclude=exclude,
        subset=subset,
    )
    summary = write_index(name or default_name(root), settings, out, seed=seed, jobs=jobs)
    print(summary.model_dump_json(indent=2) if as_json else "\n".join(summary.lines()))
