import torch


def encode(text):
    return torch.tensor([text.count(vowel) for vowel in "aeiou"])


def score(counts, weights):
    return (counts.to(weights.device) * weights).sum()


def main(device="cpu"):
    fast, weights = torch.compile(score), torch.ones(5, device=device)
    lines = ["red fox", "blue heron", "grey owl", "tan deer", "pink carp", "old toad"]
    return [fast(encode(line), weights) for line in lines]
