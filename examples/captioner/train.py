import torch
from model import Captioner


def main():
    model = Captioner()
    model = torch.compile(model)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(10):
        loss = model(torch.randn(4, 5, 8), torch.ones(4, 5)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        print(f"loss {loss.item():.3f}")  # fine: this loop is not compiled


if __name__ == "__main__":
    main()
