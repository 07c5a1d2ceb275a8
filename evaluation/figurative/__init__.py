"""Builds and measures a figurative-language detector, for those who lack the MMFLD checkpoint."""
