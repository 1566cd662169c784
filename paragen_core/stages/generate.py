"""generate: gives predictions, and the model folder that makes exactly those."""

from paragen_core.data.prepared import Prepared
from paragen_core.devices import best_device
from paragen_core.evaluation.coco_files import write_results
from paragen_core.families.recurrent.config.generate import GenerateConfig
from paragen_core.families.recurrent.decoding.writer import Writer, subjects
from paragen_core.families.recurrent.encoder.extractor import ExtractorSpec
from paragen_core.families.recurrent.storage import load_model
from paragen_core.features.store import FeatureStore
from paragen_core.progress import tracked
from paragen_core.serving.model_folder import save_model_folder
from paragen_core.stages.outputs import Outputs


def generate(config: GenerateConfig, outputs: Outputs) -> None:
    prepared, features = Prepared(outputs["prepare"]), FeatureStore(outputs["extract"])
    writer = Writer.fitted(*load_model(outputs["train"], best_device()), config.decoding, prepared, features)
    for split in config.splits:
        items = prepared.items(split)
        texts = tracked(writer.write(subjects(items, features)), len(items), f"writing {split}")
        write_results(outputs.predictions(split), dict(zip((i.name for i in items), texts, strict=True)))
    extractor = outputs.manifest("extract").summary["extractor"]
    save_model_folder(outputs.model, writer, extractor and ExtractorSpec.model_validate(extractor))
    outputs.seal(outputs.recipe("generate", config, "prepare", "extract", "train"), {"splits": config.splits})
