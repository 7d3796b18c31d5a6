"""The usual way to grow neurons: Hydra's multirun, Lightning, torch's LBFGS and ModelCheckpoint."""

from dataclasses import dataclass

import hydra
import numpy as np
import pytorch_lightning as pl
import torch
from hydra.core.config_store import ConfigStore
from pytorch_lightning.callbacks import ModelCheckpoint
from torch import Tensor, nn
from torch.utils.data import DataLoader

from wilt_exp.data.wilt import Wilt


@dataclass
class Config:
    hidden: int = 3
    seed: int = 0


class Network(pl.LightningModule):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Linear(5, hidden), nn.Tanh(), nn.Linear(hidden, 1), nn.Sigmoid()
        )

    def training_step(self, batch: tuple[Tensor, Tensor]) -> Tensor:
        return ((self.layers(batch[0])[:, 0] - batch[1]) ** 2).mean()

    def validation_step(self, batch: tuple[Tensor, Tensor]) -> None:
        self.log("val_loss", self.training_step(batch))

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.LBFGS(
            self.parameters(),
            max_iter=1,
            max_eval=20,
            history_size=10,
            line_search_fn="strong_wolfe",
        )


@hydra.main(config_name="stock", version_base="1.3")
def main(config: Config) -> None:
    torch.manual_seed(config.seed)
    dataset = Wilt(source="wilt", variant="derived").load()
    x, y = torch.tensor(dataset.x).float(), torch.tensor(dataset.y).float()
    train, val, _ = np.split(np.random.default_rng(0).permutation(len(y)), [341, 454])
    x = (x - x[train].mean(0)) / x[train].std(0)
    trainer = pl.Trainer(
        max_epochs=100,
        callbacks=[ModelCheckpoint(monitor="val_loss")],
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    loaders = (DataLoader([(x[rows], y[rows])], batch_size=None) for rows in (train, val))
    trainer.fit(Network(config.hidden), *loaders)


if __name__ == "__main__":
    ConfigStore.instance().store("stock", Config)
    main()
