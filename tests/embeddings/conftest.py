"""Tiny models of each family, with random weights. They need the extra `embeddings`."""

from importlib.util import find_spec

import pytest

TINY = {
    "hidden_size": 16,
    "num_hidden_layers": 3,
    "num_attention_heads": 2,
    "intermediate_size": 32,
}
CONVOLUTIONS = {
    "conv_dim": [8] * 7,
    "num_conv_pos_embeddings": 8,
    "num_conv_pos_embedding_groups": 2,
}
SWIN = {
    "hidden_size": 64,
    "patch_embeds_hidden_size": 8,
    "depths": [1] * 4,
    "num_attention_heads": [1] * 4,
}
TEXT = TINY | {"vocab_size": 20}


def builders(t):
    """For each family, a function that gives its model and its feature extractor."""
    speech = t.Wav2Vec2FeatureExtractor
    sizes = {"layers": 3, "attention_heads": 2, "ffn_dim": 32}
    whisper = {f"{half}_{k}": x for half in ("encoder", "decoder") for k, x in sizes.items()}

    def clap(fused):
        audio = SWIN | {"enable_fusion": fused, "fusion_type": "aff_2d" if fused else None}
        config = t.ClapConfig(audio_config=audio, text_config=TEXT, projection_dim=12)
        cut = "fusion" if fused else "rand_trunc"
        return t.ClapModel(config), t.ClapFeatureExtractor(truncation=cut)

    stable = {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}
    return {
        "wav2vec2": lambda: (t.Wav2Vec2ForCTC(t.Wav2Vec2Config(**TINY, **CONVOLUTIONS)), speech()),
        "hubert": lambda: (
            t.HubertModel(t.HubertConfig(**TINY, **CONVOLUTIONS, **stable)),
            speech(return_attention_mask=True),
        ),
        "wavlm": lambda: (t.WavLMModel(t.WavLMConfig(**TINY, **CONVOLUTIONS)), speech()),
        "w2v-bert": lambda: (
            t.Wav2Vec2BertModel(t.Wav2Vec2BertConfig(**TINY)),
            t.SeamlessM4TFeatureExtractor(),
        ),
        "whisper": lambda: (
            t.WhisperForAudioClassification(t.WhisperConfig(d_model=16, **whisper)),
            t.WhisperFeatureExtractor(),
        ),
        "ast": lambda: (
            t.ASTForAudioClassification(t.ASTConfig(**TINY, num_mel_bins=36, max_length=300)),
            t.ASTFeatureExtractor(num_mel_bins=36, max_length=300),
        ),
        "clap": lambda: clap(False),
        "clap-fused": lambda: clap(True),
        "bert": lambda: (t.BertModel(t.BertConfig(**TEXT)), None),
    }


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A function from a family's name to the folder of its model."""
    if not (find_spec("torch") and find_spec("transformers")):
        pytest.skip("the extra embeddings is not installed")
    import torch
    import transformers

    root = tmp_path_factory.mktemp("models")

    def saved(family, folder=None, seed=0):
        folder = folder or root / family
        if seed or not folder.exists():
            torch.manual_seed(seed)
            for part in filter(None, builders(transformers)[family]()):
                part.save_pretrained(folder)
        return folder

    return saved
