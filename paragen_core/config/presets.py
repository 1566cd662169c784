"""Named recipes. A preset fixes the model, its training and its decoding, and leaves the data alone."""

from paragen_core.config.family import FAMILY_STAGES, families
from paragen_core.config.keys import Document, assign, merge
from paragen_core.config.params import Params, defaults, kind_in, validate
from paragen_core.errors import UserError

_KINDS = {name: kind for kind, family in families().items() for name in family.presets}
PRESETS = {name: families()[kind].presets[name] for name, kind in _KINDS.items()}


def preset_params(name: str) -> Params:
    if not isinstance(name, str) or name not in PRESETS:
        raise UserError(f"There is no preset {name!r}. Choose one of: {', '.join(PRESETS)}.")
    document = defaults(_KINDS[name])
    for key, value in {**families()[_KINDS[name]].in_presets, **PRESETS[name].changes}.items():
        assign(document, key, value)
    return validate(document)


def apply_preset(document: Document, name: str) -> None:
    """The encoder stays as it is, unless the preset is of another family."""
    sections = preset_params(name).model_dump(include=set(FAMILY_STAGES))
    if kind_in(document) == _KINDS[name]:
        merge(document, {stage: values for stage, values in sections.items() if stage != "extract"})
    else:
        document.update(sections)


def starting_document(preset: str | None, has_data: bool) -> Document:
    """The sections that a preset decides, for a new project."""
    name = preset or ("best" if has_data else "coherent-small")
    document = preset_params(name).model_dump(include=set(FAMILY_STAGES))
    if not has_data:
        for key, value in families()[_KINDS[name]].on_scenes.items():
            assign(document, key, value)
    return {"prepare": {}, **validate(document).model_dump(include=set(FAMILY_STAGES))}
