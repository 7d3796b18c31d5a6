"""Training any `nn.Module` with any loss under Lightning."""
