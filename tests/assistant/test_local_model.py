"""A real model, served by llama.cpp. It tests the plumbing, not the model's judgement.

Runs only where HYDROTUI_TEST_GGUF names a GGUF file of SmolLM2-135M-Instruct and llama-server is on the PATH.
"""

import contextlib
import os
import socket
import subprocess
import time

import httpx
import pytest

from assistant.driving import of_kind
from hydrotui.agent.assistant import Assistant
from hydrotui.agent.registry import Arguments, Output, Tool
from hydrotui.sessions import events

GGUF = os.environ.get("HYDROTUI_TEST_GGUF")

pytestmark = [
    pytest.mark.skipif(not GGUF, reason="opt in with HYDROTUI_TEST_GGUF"),
    pytest.mark.filterwarnings("ignore:Accessing the 'model_"),  # litellm's use of pydantic
]


@pytest.fixture
def llama(shared, tmp_path, monkeypatch):
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    template = shared / "local-model/tools.jinja"  # with worked examples, without which so small a model calls nothing
    options = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --threads 1 --temp 0 --n-predict 80 --jinja"
    command = ["llama-server", "--model", GGUF, "--chat-template-file", template, *options.split()]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HYDROTUI_MODEL_ADDRESS", f"http://127.0.0.1:{port}/v1")
    log = tmp_path / "llama.log"
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as server:
        try:
            deadline = time.monotonic() + 300
            while not _ready(port):
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield
        finally:
            server.kill()


def _ready(port):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success
    return False


class Parameter(Arguments):
    key: str
    value: float


@pytest.mark.parametrize("stream", [True, False])
async def test_a_real_model_calls_a_tool_and_reads_its_result(stream, llama, session):
    asked = []

    async def set_parameter(context, given):
        asked.append((given.key, given.value))
        return Output("set", f"{given.key} is now {given.value}.")

    tools = [Tool("set_parameter", "Set one parameter.", Parameter, set_parameter, rerun=None)]
    assistant = Assistant(session, "openai/local", None, max_steps=2, stream=stream, tools=tools, prompt="Use tools.")
    await assistant.chat("Set tau0 to 0.6.")
    assert asked[:1] == [("tau0", 0.6)], session.events
    first, second = of_kind(session, events.ModelReply)
    assert second.usage.input_tokens > first.usage.input_tokens > 0
