"""Converts a Llama-layout BF16 model to a Q8_0 GGUF file, without PyTorch.

Usage: python to_gguf.py MODEL_DIR OUT.gguf
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

QUANTISATION = gguf.GGMLQuantizationType.Q8_0
HEADER_SIZE_BYTES = 8


def add_architecture(writer, config):
    heads = config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // heads)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)


def add_tokenizer(writer, config, tokenizer):
    ids, merges = tokenizer["model"]["vocab"], tokenizer["model"]["merges"]
    special = {token["id"] for token in tokenizer["added_tokens"]}
    kinds = gguf.TokenType
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    writer.add_token_types(
        [kinds.CONTROL if id in special else kinds.NORMAL for id in range(len(ids))]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(Path(__file__).with_name("tools.jinja").read_text())


def read_tensors(path):
    raw = path.read_bytes()
    data_start = HEADER_SIZE_BYTES + int.from_bytes(raw[:HEADER_SIZE_BYTES], "little")
    header = json.loads(raw[HEADER_SIZE_BYTES:data_start])
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}; only BF16 is supported")
        start, end = entry["data_offsets"]
        halves = np.frombuffer(raw, "<u2", (end - start) // 2, data_start + start)
        # BF16 is the upper half of a float32.
        yield name, (halves.astype("<u4") << 16).view("<f4").reshape(entry["shape"])


def interleaved(tensor, heads):
    """llama.cpp's rotary embedding pairs neighbouring rows, not each head's halves."""
    by_half = tensor.reshape(heads, 2, -1, tensor.shape[1])
    return by_half.swapaxes(1, 2).reshape(tensor.shape)


def add_tensors(writer, config, path):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, tensor in read_tensors(path):
        if "q_proj" in key:
            tensor = interleaved(tensor, config["num_attention_heads"])
        elif "k_proj" in key:
            tensor = interleaved(tensor, config["num_key_value_heads"])
        name = names.get_name(key, try_suffixes=(".weight",))
        if tensor.ndim == 1:
            writer.add_tensor(name, tensor)
        else:
            packed = gguf.quants.quantize(tensor, QUANTISATION)
            writer.add_tensor(name, packed, raw_dtype=QUANTISATION)


def convert(folder, out):
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(out, "llama")
    add_architecture(writer, config)
    add_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
    add_tensors(writer, config, folder / "model.safetensors")
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(Path(sys.argv[1]), sys.argv[2])
