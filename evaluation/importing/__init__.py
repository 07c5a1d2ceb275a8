"""Judgments made elsewhere become a closed study."""
