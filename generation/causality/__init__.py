"""Fu et al. (2023), "Reasoning before Responding": commonsense, retrieval, reasoning and the T5 models."""
