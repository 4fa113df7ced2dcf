"""Compile and call small models, layers and losses of MONAI and Kornia, with random weights."""

import warnings

import kornia
import torch
from monai import losses
from monai.networks import nets

warnings.simplefilter("ignore")
torch.manual_seed(0)
image, other = torch.rand(2, 3, 32, 32), torch.rand(2, 3, 32, 32)
grey, labels = image[:, :1], torch.randint(3, (2, 32, 32))
one_hot = torch.nn.functional.one_hot(labels, 3).permute(0, 3, 1, 2).float()
small = {"spatial_dims": 2, "in_channels": 3, "out_channels": 2}

CASES = [
    (nets.UNet(**small, channels=(4, 8), strides=(2,)), image),
    (nets.AttentionUnet(**small, channels=(4, 8), strides=(2,)), image),
    (nets.SegResNet(**small, blocks_down=(1, 1), blocks_up=(1,)), image),
    (nets.ViT(3, 32, 16, 8, 8, 1, 2, spatial_dims=2), image),
    (nets.SwinUNETR(**small, feature_size=12, depths=(2, 1, 1, 1)), torch.rand(1, 3, 64, 64)),
    (nets.VarAutoEncoder(2, (3, 32, 32), 3, 2, (4,), (2,)), image),
    (nets.VQVAE(**small, channels=(4,), num_res_channels=(4,), num_res_layers=1,
                downsample_parameters=((2, 4, 1, 1),),
                upsample_parameters=((2, 4, 1, 1, 0),)), image),
    (nets.LocalNet(2, 3, 4, (0, 1), out_channels=2), image),
    (losses.DiceCELoss(to_onehot_y=True, softmax=True), image, labels[:, None]),
    (losses.DiceLoss(weight=[1.0, 2.0, 3.0]), image, one_hot),
    (losses.FocalLoss(weight=[1.0, 2.0, 3.0]), image, one_hot),
    (losses.GeneralizedDiceLoss(), image, one_hot),
    (losses.GeneralizedWassersteinDiceLoss(1 - torch.eye(3)), image, labels),
    (losses.SSIMLoss(2), image, other),
    (losses.GlobalMutualInformationLoss("b-spline"), grey, other[:, :1]),
    (losses.LocalNormalizedCrossCorrelationLoss(2), image, other),
    (losses.ContrastiveLoss(), image[0, 0], other[0, 0]),
    (losses.BendingEnergyLoss(), image[:, :2]),
    (kornia.filters.Canny(), image),
    (kornia.filters.GaussianBlur2d((3, 3), (1.0, 1.0)), image),
    (kornia.filters.MedianBlur((3, 3)), image),
    (kornia.filters.MotionBlur(3, 30.0, 0.5), image),
    (kornia.color.RgbToHsv(), image),
    (kornia.color.RgbToLab(), image),
    (kornia.enhance.AdjustGamma(0.5), image),
    (kornia.enhance.Normalize(0.5, 0.2), image),
    (kornia.geometry.Rotate(torch.tensor([10.0, 20.0])), image),
    (kornia.geometry.ScalePyramid(1, min_size=8), grey),
    (kornia.feature.CornerHarris(0.04), grey),
    (kornia.feature.SIFTDescriptor(32), grey),
    (kornia.feature.DescriptorMatcher("smnn"), image[0, 0], other[0, 0]),
    (kornia.losses.DiceLoss(), image, labels),
    (kornia.losses.FocalLoss(0.5), image, labels),
    (kornia.losses.LovaszSoftmaxLoss(), image, labels),
    (kornia.losses.HausdorffERLoss(k=2), image, labels[:, None]),
    (kornia.augmentation.RandomHorizontalFlip(), image),
    (kornia.augmentation.RandomErasing(p=1.0), image),
    (kornia.augmentation.ColorJiggle(0.1, 0.1, 0.1, 0.1), image),
]  # fmt: skip

for model, *inputs in CASES:
    torch.compiler.reset()
    torch.compile(model)(*inputs)
