def clamp_large(x):
    if x.sum() > 0:
        return x.clamp(max=4)
    return x


def scaled(x, mode):
    return x * 2 if mode == "double" else x + len(mode)
