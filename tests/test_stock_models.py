"""Stock models of the real transformers and diffusers, read from the environment of the tests."""

import json
import sys

import pytest

from dynamolint.confirm.recording import record
from environments import check

IDS = "torch.ones(1, 4, dtype=torch.long)"
SMALL = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "vocab_size": 8}
LLAMA = {**SMALL, "model_type": "llama", "num_hidden_layers": 20, "num_key_value_heads": 2}
GROWING = {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}}
ROPE = "transformers/modeling_rope_utils.py"
COMMIT = "0123456789abcdef0123456789abcdef01234567"

RUNS = f"""\
import torch
from diffusers import UNet2DModel
from transformers import BartConfig, BartModel, LlamaConfig, LlamaForCausalLM

ids = {IDS}
small = dict({SMALL}, num_hidden_layers=1)
torch.compile(LlamaForCausalLM(LlamaConfig(**small)))(ids, labels=ids)
torch.compile(LlamaForCausalLM(LlamaConfig(**small, **{GROWING})))(ids)
bart = BartConfig(d_model=16, encoder_layers=1, decoder_layers=1, encoder_layerdrop=0.1)
torch.compile(BartModel(bart).eval())(ids)
torch.compile(BartModel(bart).train())(ids)
blocks = dict(down_block_types=("AttnDownBlock2D",), up_block_types=("UpBlock2D",))
unet = UNet2DModel(block_out_channels=(32,), layers_per_block=1, **blocks)
torch.compile(unet)(torch.ones(1, 3, 4, 4), 1)
"""


@pytest.fixture
def project(workspace, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(workspace.root / "hub"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    workspace.write("pyproject.toml", f"[tool.dynamolint]\nenvironment = {json.dumps(sys.prefix)}")
    return workspace


def loading(call):
    return f"import torch, transformers\ntorch.compile(transformers.{call})({IDS})\n"


def files_with_warnings(report):
    return {one.trace[-1].path for one in report.findings if one.severity != "note"}


@pytest.mark.long
def test_the_verdicts_agree_with_a_run(project):
    program = project.write("main.py", RUNS).resolve()
    report = check()
    assert report.unchecked == ()
    predicted = {one.line for one in report.findings if one.severity != "note"}
    # Dynamo would reuse, or fall back on, what it has made of a shared function.
    project.write(
        "main.py", RUNS.replace("\ntorch.compile", "\ntorch.compiler.reset(); torch.compile")
    )
    run = record([sys.executable, program.name], steps=None, backend="eager")
    assert not run.has_failed
    broken = {n for event in run.of("break") for path, n in event.site if path == str(program)}
    assert predicted == broken == {8, 11}


@pytest.mark.parametrize(
    ("call", "folder"),
    [
        ("AutoModelForCausalLM.from_pretrained('weights/tiny')", "weights/tiny"),
        ("LlamaModel.from_pretrained('weights', subfolder='text')", "weights/text"),
        ("AutoModel.from_pretrained('some/tiny')", f"hub/models--some--tiny/snapshots/{COMMIT}"),
        (
            f"AutoModel.from_pretrained('some/tiny', revision='{COMMIT}', cache_dir='own')",
            f"own/models--some--tiny/snapshots/{COMMIT}",
        ),
        ("AutoModel.from_config(transformers.AutoConfig.from_pretrained('weights'))", "weights"),
    ],
)
def test_a_stored_config_decides_and_an_edit_to_it_shows(call, folder, project):
    project.write("hub/models--some--tiny/refs/main", COMMIT)
    project.write("main.py", loading(call))
    project.write(f"{folder}/config.json", json.dumps(LLAMA))
    whole = project.json("--torch-version", "2.13")
    assert (whole["findings"], whole["unchecked"]) == ([], [])
    project.write(f"{folder}/config.json", json.dumps(LLAMA | GROWING))
    findings = project.json("--torch-version", "2.13")["findings"]
    assert {(one["trace"][-1]["path"], one["severity"]) for one in findings} == {(ROPE, "warning")}


def test_keywords_override_a_stored_config(project):
    project.write("tiny/config.json", json.dumps(LLAMA))
    project.write("main.py", loading(f"AutoModel.from_pretrained('tiny', **{GROWING})"))
    assert files_with_warnings(check()) == {ROPE}


def test_a_loaded_model_is_evaluating_until_a_trainer_takes_it(project):
    project.write("tiny/config.json", '{"model_type": "bart", "encoder_layerdrop": 0.1}')
    project.write("main.py", loading("AutoModel.from_pretrained('tiny')"))
    assert files_with_warnings(check()) == set()
    project.write(
        "main.py",
        """
        from transformers import AutoModel, Trainer, TrainingArguments
        Trainer(AutoModel.from_pretrained("tiny"), TrainingArguments(torch_compile=True)).train()
        """,
    )
    assert files_with_warnings(check()) == {"transformers/models/bart/modeling_bart.py"}


def test_without_the_config_a_class_gives_conditional_notes(project):
    project.write("main.py", loading("LlamaForCausalLM.from_pretrained('some/tiny')"))
    findings = check().findings
    assert {(one.severity, one.certainty) for one in findings} == {("note", "conditional")}
    assert ROPE in {one.trace[-1].path for one in findings}


def test_a_download_clears_what_an_auto_class_left_unchecked(project):
    project.write("main.py", loading("AutoModel.from_pretrained('some/tiny')"))
    (item,) = project.json()["unchecked"]
    assert "hf download" in item["help"]
    project.write("hub/models--some--tiny/refs/main", COMMIT)
    project.write(f"hub/models--some--tiny/snapshots/{COMMIT}/config.json", json.dumps(LLAMA))
    assert project.json()["unchecked"] == []


def test_a_broken_config_gets_a_notice(project):
    project.write("tiny/config.json", '{"model_type": ')
    project.write("main.py", loading("AutoModel.from_pretrained('tiny')"))
    done = project.run()
    assert "config.json" in done.stderr + done.stdout.replace('"*config.json"', "")
    assert "1 part not checked" in done.stdout + done.stderr


def test_a_pipeline_has_the_parts_that_its_index_names(project):
    project.write("tiny/model_index.json", '{"unet": ["diffusers", "UNet2DModel"]}')
    project.write("tiny/unet/config.json", '{"_class_name": "UNet2DModel", "layers_per_block": 1}')
    project.write(
        "main.py",
        """
        import torch
        from diffusers import DDPMPipeline
        pipe = DDPMPipeline.from_pretrained("tiny")
        pipe.unet = torch.compile(pipe.unet)
        pipe()
        """,
    )
    report = check()
    assert [entry.target.split(".")[-2] for entry in report.entries] == ["UNet2DModel"]
    assert (files_with_warnings(report), report.unchecked) == (set(), ())
