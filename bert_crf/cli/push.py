"""``bert-crf push``"""

from pathlib import Path
from typing import Annotated

import typer


def push(
    model_dir: Annotated[Path, typer.Argument(help="A model folder or an export.")],
    repo_id: Annotated[str, typer.Argument(help="Such as my-name/my-model.")],
    public: Annotated[bool, typer.Option("--public", help="Let anyone download it.")] = False,
    endpoint: Annotated[
        str | None, typer.Option(help="The Hub's address; required when HF_ENDPOINT is set.")
    ] = None,
) -> None:
    """Upload a model and its card to the Hugging Face Hub, privately unless asked."""
    from bert_crf.hub import pushing

    print(pushing.push(model_dir, repo_id, public=public, endpoint=endpoint))
