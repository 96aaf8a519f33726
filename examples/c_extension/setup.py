from setuptools import Extension, setup

import paddle_core

setup(ext_modules=[Extension("cube_op", ["cube_op.c"], include_dirs=[paddle_core.get_include()])])
