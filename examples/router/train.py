import torch
from model import Router


def main():
    model = torch.compile(Router())
    return model(torch.randn(16, 8))


if __name__ == "__main__":
    main()
