"""A `Trainer` compiles the steps of a compiled `LightningModule`, and not its other hooks."""

import lightning
import torch
from torch import nn


class Lit(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.fc = nn.Linear(4, 4)

    def training_step(self, batch, index):
        loss = self.fc(batch).sum()
        if loss > 0:  # finds: tensor-condition
            loss = loss * 2
        return loss

    def on_train_epoch_end(self):
        self.peak = self.fc.weight.max().item()  # not compiled

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)  # not compiled


trainer = lightning.Trainer(accelerator="cpu", max_epochs=1, barebones=True)
trainer.fit(torch.compile(Lit()), torch.utils.data.DataLoader(torch.ones(2, 4)))
