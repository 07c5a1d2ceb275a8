"""Lee et al.'s (2025) four LoRA generators: their training sets, and their training."""
