"""Smallest removal sets that flip a binary classifier, and the groups that they form (Krause et al. 2017)."""
