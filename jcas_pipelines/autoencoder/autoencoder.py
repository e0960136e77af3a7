"""A transmitter and a receiver as one module."""

import torch
from torch import nn

from jcas_pipelines.autoencoder.experiment import Experiment
from jcas_pipelines.autoencoder.receivers.receiver import Receiver, ReceiverFactory
from jcas_pipelines.autoencoder.transmitters.paper import Transmitter
from jcas_pipelines.errors import InputError


class Autoencoder(nn.Module):
    """All that is trained. The experiment's seed alone sets the first weights."""

    def __init__(self, experiment: Experiment, factory: ReceiverFactory) -> None:
        super().__init__()
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(experiment.seed)
            default = Transmitter(experiment)
            receiver = factory(experiment)
            if not isinstance(receiver, Receiver):
                raise InputError(
                    f"receiver {experiment.receiver}: it made a {type(receiver).__name__}. "
                    "Return a subclass of jcas_pipelines.autoencoder.Receiver."
                )
            self.transmitter, self.receiver = receiver.own_transmitter() or default, receiver
