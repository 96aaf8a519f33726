"""One model of each family in paddle.vision.models."""

from paddle.vision import models

from .table import floats, layers

layers(floats(2, 1, 28, 28), vision_lenet=models.LeNet)
layers(
    floats(1, 3, 64, 64),
    # Without their classifiers, which are hundreds of megabytes of the dense layers that the others have too.
    vision_alexnet=lambda: models.alexnet(num_classes=0),
    vision_vgg=lambda: models.vgg11(batch_norm=True, num_classes=0),
    vision_resnet=lambda: models.resnet18(num_classes=10),
    vision_resnext=lambda: models.resnext50_32x4d(num_classes=10),
    vision_mobilenet_v1=lambda: models.mobilenet_v1(scale=0.25, num_classes=10),
    vision_mobilenet_v2=lambda: models.mobilenet_v2(scale=0.5, num_classes=10),
    vision_mobilenet_v3=lambda: models.mobilenet_v3_small(num_classes=10),
    vision_densenet=lambda: models.densenet121(num_classes=10),
    vision_shufflenet=lambda: models.shufflenet_v2_swish(num_classes=10),
    vision_squeezenet=lambda: models.squeezenet1_1(num_classes=10),
)
layers(
    floats(1, 3, 224, 224),
    vision_googlenet=lambda: models.googlenet(num_classes=10),
)
layers(floats(1, 3, 96, 96), vision_inception=lambda: models.inception_v3(num_classes=10))
