from setuptools import find_packages, setup

setup(packages=[*find_packages(include=["eventreid_data*"]), "eventreid_cli"])
