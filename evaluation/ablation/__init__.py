"""Lee et al.'s ablation as one action: from tagging to its tables and the draft of its rating study."""
