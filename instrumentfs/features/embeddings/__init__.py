"""Features from a pretrained model. Only `encoder` imports torch and transformers."""
