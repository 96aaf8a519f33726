from Cython.Build import cythonize
from setuptools import Extension, setup

import paddle_core

extension = Extension("gap_op.native", ["gap_op/native.pyx"], include_dirs=[paddle_core.get_include()])
setup(packages=["gap_op"], ext_modules=cythonize([extension], build_dir="build"))
