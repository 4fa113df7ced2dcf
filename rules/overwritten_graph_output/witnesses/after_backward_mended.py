import torch

NEEDS_CUDA = True


def loss_of(weight):
    return weight.sin().sum()


def main(device="cpu"):
    fast = torch.compile(loss_of, mode="reduce-overhead")
    weight = torch.ones(4, device=device, requires_grad=True)
    loss = fast(weight)
    loss.backward()
    weight.grad = None
    first = loss.detach().clone()
    second = fast(weight).detach()
    return first + second
