"""generate: gives predictions, and the model folder that makes exactly those."""

from paragen_core.config.family_sections import GenerateSection
from paragen_core.evaluation.coco_files import write_results
from paragen_core.families.base import Writer
from paragen_core.features.subjects import subjects
from paragen_core.progress import tracked
from paragen_core.serving.model_folder import save_model_folder
from paragen_core.stages.inputs import inputs_after
from paragen_core.stages.outputs import Outputs


def generate(config: GenerateSection, outputs: Outputs) -> None:
    inputs = inputs_after("train", outputs)
    writer: Writer = config.code().from_stages(config, inputs)
    for split in config.splits:
        items = inputs.prepared.items(split)
        texts = tracked(writer.write(subjects(items, inputs.features)), len(items), f"writing {split}")
        write_results(outputs.predictions(split), dict(zip((i.name for i in items), texts, strict=True)))
    save_model_folder(outputs.model, config.kind, writer, inputs.encoder)
    outputs.seal(outputs.recipe("generate", config, "prepare", "extract", "train"), {"splits": config.splits})
