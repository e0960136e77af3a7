"""The unfolded receiver: maximum likelihood with a learned array manifold and a learned counting head."""
