"""One interface to chat models, behind an OpenAI-compatible address or loaded with transformers."""
