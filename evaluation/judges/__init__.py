"""A chat model does a study as a rater would. Its answers stay with its job, and never enter the study."""
