"""The `Auto` classes of transformers, for the models that a project gives them."""

from __future__ import annotations

from dynamolint.analysis.domain.joins import constant_of, join_all, options_of, truth
from dynamolint.analysis.domain.values import FALSE, NONE, UNKNOWN, Class, Instance, Value
from dynamolint.analysis.interpreter import containers, modules, registries
from dynamolint.analysis.models.library_registries import table_of
from dynamolint.analysis.models.registry import Call, models

_TASKS = (
    "AudioClassification CTC CausalLM ImageClassification ImageTextToText MaskedLM MultipleChoice"
    " QuestionAnswering Seq2SeqLM SequenceClassification SpeechSeq2Seq TokenClassification"
    " Vision2Seq"
)


def _auto_class(call: Call) -> str:
    return call.name.split(".")[-2]


def _register(call: Call) -> Value:
    table = table_of(call, _auto_class(call))
    call.frame.run.revise(table)
    config, model = call.argument(0, "config_class"), call.argument(1, "model_class")
    containers.put(table, config, model, is_certain=True)
    return NONE


def _load(call: Call) -> Value | None:
    """A config chooses the class. One that is read from a checkpoint may choose a stock model."""
    run, name = call.frame.run, _auto_class(call)
    if run.is_assuming or call.frame.source.is_foreign:
        return None
    table = table_of(call, name)
    if run.sources.files_with(f"{name}.register("):
        registries.fill(run, table, UNKNOWN, name)
    run.consult(table)
    config = call.arguments.get(0 if call.verb == "from_config" else None, "config") or UNKNOWN
    if isinstance(config, Instance) and config.cls in table.entries:
        return _built(call, table.entries[config.cls])
    known = [*table.entries.values(), *_mapped(call, name)]
    classes = options_of(join_all(known), Class)
    if not classes:
        return None
    stock = call.frame.unknown(made_by=call.name)
    return join_all([*(_built(call, cls) for cls in classes), stock])


def _built(call: Call, cls: Value) -> Value:
    return call.machine.call(call.machine.get(cls, call.verb), call.arguments)


def _mapped(call: Call, name: str) -> list[Value]:
    """Return the classes that `auto_map` names in the `config.json` of a folder of the project."""
    run, found = call.frame.run, []
    configs, path = run.sources.configs, constant_of(call.argument(0))
    if truth(call.arguments.keywords.get("trust_remote_code", FALSE)) is False:
        return []
    files = [one for one in configs.listed((".json",)) if one.name == "config.json"]
    if isinstance(path, str):
        folder = path.rstrip("/").rpartition("/")[2]
        files = [one for one in files if folder in (".", one.parent.name)]
    for file in (one for one in files if "auto_map" in configs.text(one)):
        match configs.data(file):
            case {"auto_map": dict(mapping)} if isinstance(mapping.get(name), str):
                module, _, cls = mapping[name].rpartition("--")[2].rpartition(".")
                if (source := file.parent / f"{module}.py") in run.sources.project.modules:
                    found.append(call.machine.get(modules.load(run, source), cls))
    return found


for _name in ("AutoModel", *(f"AutoModelFor{task}" for task in _TASKS.split())):
    models(f"transformers.{_name}", "register")(_register)
    models(f"transformers.{_name}", "from_config from_pretrained")(_load)
