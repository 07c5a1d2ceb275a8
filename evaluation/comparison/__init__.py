"""Fu et al.'s comparison as one job: infer, reason, train, generate, score, and draft the A/B studies."""
