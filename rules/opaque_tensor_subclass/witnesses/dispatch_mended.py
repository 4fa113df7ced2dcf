import torch


class Boxed(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(cls, inner.shape, device=inner.device)

    def __init__(self, inner):
        self.inner = inner

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        plain = [one.inner if isinstance(one, Boxed) else one for one in args]
        return func(*plain, **(kwargs or {}))


def step(x, weight):
    return torch.mul(x.sin(), weight)


def main(device="cpu"):
    weight = Boxed(torch.ones(3, device=device))
    return torch.compile(step)(torch.arange(6.0, device=device).reshape(2, 3), weight.inner)
