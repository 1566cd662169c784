"""generate: gives predictions, and the model folder that makes exactly those."""

from collections.abc import Callable
from typing import Any

from paragen_core.config.family_sections import GenerateSection
from paragen_core.evaluation.coco_files import write_results
from paragen_core.families.base import Writer
from paragen_core.features.subjects import subjects
from paragen_core.progress import tracked
from paragen_core.serving.model_folder import complete_model_folder
from paragen_core.stages.inputs import encoder_spec, inputs_after
from paragen_core.stages.outputs import Outputs, Recipe


def generate_recipe(config: GenerateSection, outputs: Outputs) -> Recipe:
    return outputs.recipe("generate", config, "prepare", "extract", "train")


def write_outputs(config: GenerateSection, outputs: Outputs) -> dict[str, Any]:
    """The predictions and the writer's files: all that takes a network. Gives the writer's `decoding`."""
    inputs = inputs_after("train", outputs)
    writer: Writer = config.code().from_stages(config, inputs)
    for split in config.splits:
        items = inputs.prepared.items(split)
        texts = tracked(writer.write(subjects(items, inputs.features)), len(items), f"writing {split}")
        write_results(outputs.predictions(split), dict(zip((i.name for i in items), texts, strict=True)))
    return writer.save(outputs.model)


def generate(
    config: GenerateSection,
    outputs: Outputs,
    write: Callable[[GenerateSection, Outputs], dict[str, Any]] = write_outputs,
) -> None:
    complete_model_folder(outputs.model, config.kind, write(config, outputs), encoder_spec(outputs))
    outputs.seal(generate_recipe(config, outputs), {"splits": config.splits})
