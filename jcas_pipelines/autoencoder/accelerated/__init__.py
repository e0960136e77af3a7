"""Fast paths with hand-written gradients. Tests hold each of them to autograd."""
