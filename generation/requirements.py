"""Whether a worker can hold a causal model, found out before its weights are downloaded."""

from annotation.errors import InputError, quoted
from generation.devices import best_device, free_memory
from generation.jobs.progress import Progress

NF4_BYTES = 0.5625  # a weight: four bits, and a float32 scale for each 64
GB = 10**9


def require_memory(name: str, four_bit: bool, progress: Progress) -> None:
    """Only the weights are counted, so it never refuses what could work. A missing licence shows here too."""
    import torch
    from transformers import AutoModelForCausalLM

    from generation.causal_model import compute_type
    from generation.loading import guarded, load_config

    source = progress.locate(name, weights=False)
    with guarded(source, "a causal language model"), torch.device("meta"):
        outline = AutoModelForCausalLM.from_config(load_config(source), trust_remote_code=False)
    head = outline.get_output_embeddings()
    linear = [one for one in outline.modules() if isinstance(one, torch.nn.Linear) and one is not head]
    packed, total = sum(one.weight.numel() for one in linear), outline.num_parameters()
    width = compute_type().itemsize if four_bit else 4 if best_device() == "cpu" else 2
    needed = total * width - four_bit * packed * (width - NF4_BYTES)
    if needed > (free := free_memory()):
        raise InputError(
            f"The weights of {quoted(name, 200)} need {needed / GB:.1f} GB{' in 4 bits' * four_bit}, and "
            f"this worker's {best_device().upper()} has {free / GB:.1f} GB free. Choose a smaller model"
            f"{', 4 bits' * (not four_bit)} or a worker with more memory."
        )
    if best_device() == "cpu" and total > GB:
        progress.log(f"It has {total / GB:.1f} billion weights and runs on a CPU, which will be very slow.")
