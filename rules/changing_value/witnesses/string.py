"""A string differs from call to call."""

import torch


def encode(text):
    return torch.tensor([text.count(vowel) for vowel in "aeiou"])


def score(text, weights):
    return (encode(text).to(weights.device) * weights).sum()


def main(device="cpu"):
    fast, weights = torch.compile(score), torch.ones(5, device=device)
    lines = ["red fox", "blue heron", "grey owl", "tan deer", "pink carp", "old toad"]
    return [fast(line, weights) for line in lines]
