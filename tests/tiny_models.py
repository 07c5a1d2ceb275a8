"""Real, untrained models of a few thousand weights, built on the spot."""

import pytest


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """A folder with a real, untrained causal model, so that no test downloads one."""
    import torch
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    symbols = ["<|end|>", *sorted(pre_tokenizers.ByteLevel.alphabet())]
    core = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(symbols)}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, eos_token="<|end|>")
    tokenizer.chat_template = (
        "{% for m in messages %}{{ m.role }}: {{ m.content }}<|end|>{% endfor %}assistant:"
    )
    torch.manual_seed(0)
    size = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = LlamaConfig(
        vocab_size=len(symbols), max_position_embeddings=1024, eos_token_id=0, initializer_range=0.3, **size
    )
    folder = tmp_path_factory.mktemp("model")
    LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A RoBERTa whose tokeniser knows some whole words, and spells them differently after a space."""
    import torch
    from transformers import RobertaConfig, RobertaModel, RobertaTokenizer

    words = "i am so sorry to hear that sounds hard what happened next glad sad angry today felt reply post"
    tokenizer = RobertaTokenizer(model_max_length=64).train_new_from_iterator(
        [words, "sorry", "that"], vocab_size=400, show_progress=False
    )
    torch.manual_seed(0)
    size = {
        "initializer_range": 0.1,
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 3,
        "num_attention_heads": 2,
    }
    pad = tokenizer.pad_token_id
    config = RobertaConfig(
        vocab_size=len(tokenizer), max_position_embeddings=65 + pad, pad_token_id=pad, **size
    )
    folder = tmp_path_factory.mktemp("roberta")
    RobertaModel(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_t5(tmp_path_factory):
    import torch
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    words = (
        "i am so sorry to hear that hard what happened glad sad angry today felt post user: sys: wants reacts"
    )
    pieces = [*(f"▁{word}" for word in words.split()), "▁", *map(chr, range(33, 127))]
    tokenizer = T5Tokenizer([(piece, -1.0) for piece in ["<pad>", "</s>", "<unk>", *pieces]], extra_ids=0)
    torch.manual_seed(0)
    size = {"d_model": 48, "d_ff": 96, "d_kv": 12, "num_layers": 1, "num_heads": 4, "dropout_rate": 0.0}
    folder = tmp_path_factory.mktemp("t5")
    T5ForConditionalGeneration(
        T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **size)
    ).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
